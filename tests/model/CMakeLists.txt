foreach(model sleep deque)
  rouse_add_test(model/${model} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${model}
    TIMEOUT 400 LABELS model PLAIN_ONLY)
endforeach()
