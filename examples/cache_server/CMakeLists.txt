rouse_add_program(cache_server
  SOURCES client.c commands.c main.c protocol.c settings.c store.c
  LINK rouse::rouse Threads::Threads)
if(ROUSE_WEB)
  target_link_libraries(cache_server PRIVATE rouse::web)
  target_compile_definitions(cache_server PRIVATE WITH_DASHBOARD)
endif()
