if(NOT ROUSE_WEB)
  return()
endif()

rouse_add_program(healthy_load LINK rouse::rouse Threads::Threads)
rouse_add_program(watch_health LINK rouse_reader)

rouse_add_test(diagnose/healthy COMMAND watch_health $<TARGET_FILE:healthy_load> 3s)
rouse_add_test(diagnose/scenarios COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scenarios.sh TIMEOUT 300)
