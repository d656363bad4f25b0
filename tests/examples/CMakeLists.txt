foreach(example batch libuv)
  rouse_add_test(examples/${example} LABELS examples
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${example}.sh)
endforeach()
