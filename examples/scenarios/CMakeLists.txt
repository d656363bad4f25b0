# One program holds every scenario. It links the fault build, which the lost wakeups need.
if(ROUSE_WEB)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  rouse_add_program(scenario SOURCES ${sources} LINK rouse_faults rouse_server)
  # A tail call would leave the culprit out of its own stack.
  target_compile_options(scenario PRIVATE -fno-optimize-sibling-calls)
endif()
