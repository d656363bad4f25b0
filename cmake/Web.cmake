# librouse-web and the rouse command.

pkg_check_modules(rouse_reader_needs REQUIRED IMPORTED_TARGET libcjson libdw libelf)
pkg_check_modules(rouse_server_needs REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.75)

rouse_glob(reader_sources trace/read/*.c trace/diagnose/*.c)
set(lttng_reader_sources ${reader_sources})
list(FILTER lttng_reader_sources INCLUDE REGEX "/trace/read/lttng")
list(FILTER reader_sources EXCLUDE REGEX "/trace/read/lttng")

rouse_add_part(rouse_reader ${reader_sources})
target_link_libraries(rouse_reader PUBLIC
  PkgConfig::rouse_reader_needs Threads::Threads m)

rouse_glob(ui_files web/ui/*.html web/ui/*.css web/ui/*.js web/ui/*.svg web/ui/*.png)
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/ui_files.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/web/ui "-DFILES=${ui_files}"
          -DOUTPUT=${PROJECT_BINARY_DIR}/ui_files.c -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${ui_files} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  VERBATIM)

rouse_glob(server_sources web/server/*.c)
rouse_add_part(rouse_server ${server_sources} ${PROJECT_BINARY_DIR}/ui_files.c)
target_link_libraries(rouse_server PUBLIC rouse_reader PkgConfig::rouse_server_needs)

# Plain flags, since a project that finds the static library does not have the PkgConfig targets.
set(web_link_flags ${rouse_server_needs_LDFLAGS} ${rouse_reader_needs_LDFLAGS} -lm)
rouse_add_library(rouse-web web HEADERS web/include
  PARTS rouse_server rouse_reader LINK ${web_link_flags} Threads::Threads)
# librouse-web calls nothing in librouse, but every program that uses it needs both.
target_link_libraries(rouse-web INTERFACE rouse)
if(ROUSE_STATIC)
  target_link_libraries(rouse-web-static INTERFACE rouse-static)
endif()

# Only the command reads LTTng traces, so that services need not load libbabeltrace2.
rouse_add_part(rouse_lttng_reader ${lttng_reader_sources})
target_link_libraries(rouse_lttng_reader PUBLIC rouse_reader)
if(ROUSE_LTTNG)
  pkg_check_modules(rouse_babeltrace REQUIRED IMPORTED_TARGET babeltrace2)
  target_link_libraries(rouse_lttng_reader PUBLIC PkgConfig::rouse_babeltrace)
endif()

rouse_glob(cli_sources web/cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/web/cli/main\\.c$")
rouse_add_part(rouse_cli ${cli_sources})
target_link_libraries(rouse_cli PUBLIC rouse_server rouse_lttng_reader)

add_executable(rouse-command ${PROJECT_SOURCE_DIR}/web/cli/main.c)
set_target_properties(rouse-command PROPERTIES
  OUTPUT_NAME rouse RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(rouse-command PRIVATE rouse_cli)
