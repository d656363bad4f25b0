if(TARGET test_host_refused)
  target_sources(test_host_refused PRIVATE service.c)
endif()

rouse_add_program(unloaded LINK PkgConfig::cmocka Threads::Threads ${CMAKE_DL_LIBS})
foreach(library rouse rouse_static)
  if(TARGET rouse::${library})
    add_library(plugin_${library} MODULE service.c)
    set_target_properties(plugin_${library} PROPERTIES
      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(plugin_${library} PRIVATE rouse::${library})
    rouse_add_test(host/unloaded_${library} COMMAND unloaded $<TARGET_FILE:plugin_${library}>
      LABELS host)
  endif()
endforeach()
