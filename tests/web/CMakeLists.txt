if(NOT ROUSE_WEB)
  return()
endif()

rouse_add_program(web_workload SOURCES workload.c LINK rouse-web OUTPUT_NAME workload)
rouse_add_program(web_synthetic SOURCES synthetic.c LINK rouse_server OUTPUT_NAME synthetic)

rouse_add_test(web/api COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/api.test.js LABELS web)
rouse_add_test(web/access COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/access.test.js LABELS web)
foreach(name ui prometheus browser)
  rouse_add_test(web/${name} COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/${name}.test.js
                 LABELS web TIMEOUT 240 PLAIN_ONLY)
endforeach()
