# The functions with which folders under tests/ and examples/ add their programs and tests.

pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# rouse_add_program(NAME [SOURCES file...] [LINK library...] [OUTPUT_NAME name])
# Builds NAME.c, unless SOURCES says otherwise, into the current folder's twin in the build tree.
function(rouse_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" OUTPUT_NAME "SOURCES;LINK")
  if(NOT arg_SOURCES)
    set(arg_SOURCES ${name}.c)
  endif()
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
  if(arg_OUTPUT_NAME)
    set_target_properties(${name} PROPERTIES OUTPUT_NAME ${arg_OUTPUT_NAME})
  endif()
endfunction()

# rouse_add_test(NAME COMMAND word... [TIMEOUT seconds] [LABELS label...] [PLAIN_ONLY] [SERIAL])
# PLAIN_ONLY leaves the test out of sanitizer builds. SERIAL runs it with no other test beside it.
function(rouse_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "PLAIN_ONLY;SERIAL" TIMEOUT "COMMAND;LABELS")
  if(arg_PLAIN_ONLY AND ROUSE_SANITIZE)
    return()
  endif()
  # ctest puts the emulator before a program, but a script would run its programs without it.
  list(GET arg_COMMAND 0 program)
  if(CMAKE_CROSSCOMPILING AND NOT TARGET ${program})
    return()
  endif()
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT 120)
  endif()
  set(environment
    ROUSE_SOURCE_DIR=${PROJECT_SOURCE_DIR}
    ROUSE_BUILD_DIR=${PROJECT_BINARY_DIR}
    ROUSE_SANITIZE=${ROUSE_SANITIZE}
    ASAN_OPTIONS=allocator_may_return_null=1
    UBSAN_OPTIONS=print_stacktrace=1
    "TSAN_OPTIONS=halt_on_error=1:die_after_fork=0:allocator_may_return_null=1:\
suppressions='${PROJECT_SOURCE_DIR}/tests/tsan.supp'")
  if(CMAKE_CROSSCOMPILING)
    list(APPEND environment ROUSE_EMULATED=1)
  endif()
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  # The cost starts long tests first, so that none is left running alone at the end.
  set_tests_properties(${name} PROPERTIES
    TIMEOUT ${arg_TIMEOUT} COST ${arg_TIMEOUT} LABELS "${arg_LABELS}" RUN_SERIAL ${arg_SERIAL}
    ENVIRONMENT "${environment}"
    ENVIRONMENT_MODIFICATION PATH=path_list_append:${PROJECT_SOURCE_DIR}/build/tools/usr/bin)
endfunction()
