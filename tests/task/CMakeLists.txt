if(CMAKE_CROSSCOMPILING)
  return()
endif()

rouse_add_program(trapped_task LINK rouse::rouse)
rouse_add_test(task/backtrace COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/backtrace.sh LABELS task PLAIN_ONLY)

foreach(name examples cache_server)
  rouse_add_test(task/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh LABELS task)
endforeach()

if(ROUSE_WEB AND ROUSE_LTTNG)
  rouse_add_test(task/soak COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/soak.sh TIMEOUT 300 LABELS task)
endif()
