# librouse, its fault build and the LTTng provider.

rouse_glob(runtime_sources runtime/*.c runtime/*.S trace/record/*.c)
rouse_glob(gate_sources trace/lttng/gate*.c)
set_source_files_properties(${gate_sources} PROPERTIES
  COMPILE_DEFINITIONS ROUSE_PROVIDER_PATH="$<TARGET_PROPERTY:PROVIDER_PATH>")

# provider_path is what the gate passes to dlopen when no provider is beside the library.
function(rouse_add_runtime name provider_path)
  rouse_add_part(${name} ${runtime_sources} ${gate_sources})
  set_target_properties(${name} PROPERTIES PROVIDER_PATH ${provider_path})
  target_compile_options(${name} PRIVATE -ftls-model=initial-exec)
  target_link_libraries(${name} PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

# A bare name keeps the installed tree free of absolute paths. A program that links librouse
# statically finds the provider through its own run path, which rouse::rouse_static sets.
rouse_add_runtime(rouse_runtime librouse-lttng.so)

set(lto_options)
if(ROUSE_LTO AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  target_compile_options(rouse_runtime PRIVATE -flto)
  # Code is generated at the link, so the link needs the flags that shape it.
  set(lto_options -flto -flto-partition=one -fno-plt -ftls-model=initial-exec)
endif()
rouse_add_library(rouse rouse HEADERS runtime/include OPTIONS ${lto_options}
  PARTS rouse_runtime LINK Threads::Threads ${CMAKE_DL_LIBS})

if(ROUSE_TESTS)
  rouse_add_runtime(rouse_faults ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/rouse/librouse-lttng.so)
  target_compile_definitions(rouse_faults PUBLIC ROUSE_FAULTS)
  target_compile_options(rouse_faults PUBLIC -UNDEBUG)
endif()

if(ROUSE_LTTNG)
  rouse_glob(provider_sources trace/lttng/provider*.c)
  pkg_check_modules(rouse_lttng_ust REQUIRED IMPORTED_TARGET lttng-ust>=2.13)
  add_library(rouse-lttng MODULE ${provider_sources})
  set_target_properties(rouse-lttng PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/rouse)
  target_link_libraries(rouse-lttng PRIVATE
    PkgConfig::rouse_lttng_ust ${CMAKE_DL_LIBS})
  target_link_options(rouse-lttng PRIVATE LINKER:-z,nodelete,-z,now,-z,relro)
  add_dependencies(rouse rouse-lttng)
  if(ROUSE_STATIC)
    add_dependencies(rouse-static rouse-lttng)
    target_link_options(rouse-static INTERFACE
      $<BUILD_INTERFACE:LINKER:-rpath=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/rouse>)
  endif()
endif()
