if(NOT ROUSE_WEB OR NOT ROUSE_LTTNG)
  return()
endif()

rouse_add_program(tally LINK rouse_reader)

foreach(name sessions record manners)
  rouse_add_test(lttng/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh TIMEOUT 300 LABELS lttng)
endforeach()
