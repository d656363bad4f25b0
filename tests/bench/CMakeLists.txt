# The programs that run.mjs times. Every one is optimised as cargo's release profile is: -O3, with
# loops unrolled, for the baseline instruction set. librouse keeps the flags that it ships with.

enable_language(CXX)
find_package(PkgConfig REQUIRED)
pkg_check_modules(bench_tbb REQUIRED IMPORTED_TARGET tbb)
pkg_check_modules(bench_libuv REQUIRED IMPORTED_TARGET libuv)
find_program(BENCH_CARGO cargo REQUIRED)
find_program(BENCH_GCC gcc REQUIRED)
find_program(BENCH_CLANG clang REQUIRED)
set(BENCH_CRATES /usr/share/cargo/registry CACHE PATH "The folder that holds Debian's crates")

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(out ${CMAKE_CURRENT_BINARY_DIR})
set(optimise -O3 -funroll-loops)
# LLVM also gives an unrolled sum several accumulators, which gcc does only when asked.
set(optimise_gcc -fvariable-expansion-in-unroller --param=max-variable-expansions-in-unroller=3)
add_compile_options(${optimise} "$<$<C_COMPILER_ID:GNU>:${optimise_gcc}>")
add_custom_target(bench)

rouse_glob(harness_sources tests/bench/harness/*.c)
add_library(bench-harness STATIC ${harness_sources})
target_link_libraries(bench-harness PUBLIC Threads::Threads)

# bench_add_program(NAME SOURCE... [LINK library...])
function(bench_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
  add_executable(bench-${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(bench-${name} PRIVATE bench-harness ${arg_LINK})
  add_dependencies(bench bench-${name})
endfunction()

rouse_glob(rouse_sources tests/bench/rouse/*.c)
add_library(bench-floor SHARED floor.c)
bench_add_program(rouse ${rouse_sources} LINK rouse::rouse bench-floor)
bench_add_program(event event.c LINK rouse_runtime)
bench_add_program(probe probe.c)
bench_add_program(tbb peers/tbb.cpp LINK PkgConfig::bench_tbb)
target_compile_features(bench-tbb PRIVATE cxx_std_17)
bench_add_program(pthreadpool peers/pthreadpool.c LINK pthreadpool)
bench_add_program(libuv peers/libuv.c LINK PkgConfig::bench_libuv)

rouse_glob(cache_sources examples/cache_server/*.c)
bench_add_program(cache-server ${cache_sources} LINK rouse::rouse)
file(CREATE_LINK ${here}/traced.sh ${out}/bench-traced SYMBOLIC)

add_library(bench-allocations MODULE allocations.c)
set_target_properties(bench-allocations PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${out})
add_dependencies(bench bench-allocations)

# Each OpenMP runtime comes with its own compiler.
function(bench_add_openmp name compiler)
  add_custom_command(OUTPUT bench-${name}
    COMMAND ${compiler} ${optimise} ${ARGN} -g -fopenmp -I${PROJECT_SOURCE_DIR} ${here}/peers/openmp.c
            $<TARGET_FILE:bench-harness> -o bench-${name}
    DEPENDS peers/openmp.c bench-harness
    VERBATIM)
  add_custom_target(bench-with-${name} DEPENDS bench-${name})
  add_dependencies(bench bench-with-${name})
endfunction()
bench_add_openmp(libgomp ${BENCH_GCC} ${optimise_gcc})
bench_add_openmp(libomp ${BENCH_CLANG})

# cargo works on a copy, since its lock file depends on which crates this machine has.
rouse_glob(rust_sources tests/bench/peers/rust/*)
foreach(source IN LISTS rust_sources)
  file(RELATIVE_PATH path ${here}/peers ${source})
  configure_file(${source} ${path} COPYONLY)
endforeach()
file(CONFIGURE OUTPUT rust/.cargo/config.toml CONTENT [[
[source.crates-io]
replace-with = "debian"
[source.debian]
directory = "@BENCH_CRATES@"
]])
set(rust_programs bench-rayon bench-tokio)
list(TRANSFORM rust_programs PREPEND target/release/ OUTPUT_VARIABLE rust_outputs)
add_custom_command(OUTPUT ${rust_programs}
  COMMAND ${CMAKE_COMMAND} -E rm -f Cargo.lock
  COMMAND ${CMAKE_COMMAND} -E env BENCH_HARNESS_DIR=$<TARGET_FILE_DIR:bench-harness>
          ${BENCH_CARGO} build --quiet --release --offline --target-dir target
  COMMAND ${CMAKE_COMMAND} -E copy ${rust_outputs} ${out}
  WORKING_DIRECTORY ${out}/rust
  DEPENDS ${rust_sources} bench-harness
  VERBATIM)
add_custom_target(bench-with-rust DEPENDS ${rust_programs})
add_dependencies(bench bench-with-rust)
