# librouse, its fault build and the LTTng provider.

file(GLOB catalogue_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/trace/*.c)
rouse_add_part(rouse_catalogue ${catalogue_sources})

rouse_glob(runtime_sources runtime/*.c runtime/*.S trace/record/*.c)
rouse_glob(gate_sources trace/lttng/gate*.c)
set_source_files_properties(${gate_sources} PROPERTIES
  COMPILE_DEFINITIONS ROUSE_PROVIDER_PATH="$<TARGET_PROPERTY:PROVIDER_DIR>/librouse-lttng.so")

# provider_dir is where the gate looks for the provider when it is not beside the library.
function(rouse_add_runtime name provider_dir)
  rouse_add_part(${name} ${runtime_sources} ${gate_sources})
  set_target_properties(${name} PROPERTIES PROVIDER_DIR ${provider_dir})
  target_compile_options(${name} PRIVATE -ftls-model=initial-exec)
  target_link_libraries(${name} PUBLIC rouse_catalogue Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

rouse_add_runtime(rouse_runtime ${CMAKE_INSTALL_FULL_LIBDIR}/rouse)
rouse_add_library(rouse rouse HEADERS runtime/include
  PARTS rouse_runtime rouse_catalogue LINK Threads::Threads ${CMAKE_DL_LIBS})

if(ROUSE_LTO AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  set(optimised $<NOT:$<CONFIG:Debug>>)
  target_compile_options(rouse_runtime PRIVATE $<${optimised}:-flto>)
  target_link_options(rouse PRIVATE "$<${optimised}:-flto;-flto-partition=one>")
endif()

if(ROUSE_TESTS)
  rouse_add_runtime(rouse_faults ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/rouse)
  target_compile_definitions(rouse_faults PUBLIC ROUSE_FAULTS)
  target_compile_options(rouse_faults PUBLIC -UNDEBUG)
endif()

rouse_glob(provider_sources trace/lttng/provider*.c)
if(ROUSE_LTTNG AND provider_sources)
  pkg_check_modules(rouse_lttng_ust REQUIRED IMPORTED_TARGET lttng-ust>=2.13)
  add_library(rouse-lttng MODULE ${provider_sources})
  set_target_properties(rouse-lttng PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/rouse)
  target_link_libraries(rouse-lttng PRIVATE
    rouse_catalogue PkgConfig::rouse_lttng_ust ${CMAKE_DL_LIBS})
  target_link_options(rouse-lttng PRIVATE LINKER:-z,nodelete,-z,now,-z,relro)
  add_dependencies(rouse rouse-lttng)
endif()
