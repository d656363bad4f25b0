if(NOT ROUSE_WEB)
  return()
endif()

rouse_add_program(patient LINK rouse::rouse Threads::Threads)

foreach(name usage live files binaries)
  rouse_add_test(cli/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh TIMEOUT 300 LABELS cli)
endforeach()
