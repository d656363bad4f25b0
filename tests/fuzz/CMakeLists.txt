# The targets need clang and their own instrumented build, which run.sh makes.
if(NOT ROUSE_WEB)
  return()
endif()

if(NOT ROUSE_SANITIZE MATCHES fuzzer)
  rouse_add_test(fuzz/short COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh TIMEOUT 900 LABELS fuzz PLAIN_ONLY)
  return()
endif()

rouse_add_program(fuzz_seeds SOURCES seeds.c LINK rouse_faults rouse_reader)
add_custom_target(fuzzers DEPENDS fuzz_seeds)
foreach(name recorder saved query address duration)
  rouse_add_program(fuzz_${name} SOURCES ${name}.c present.c LINK rouse_cli)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
