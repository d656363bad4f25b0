if(ROUSE_WEB AND ROUSE_LTTNG)
  file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/*.md ${PROJECT_SOURCE_DIR}/docs/*.md)
  foreach(page IN LISTS pages)
    cmake_path(GET page STEM name)
    rouse_add_test(docs/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/page.sh ${page}
      LABELS docs PLAIN_ONLY)
  endforeach()
endif()
