cmake_minimum_required(VERSION 3.22)
project(rouse VERSION 0.1.0 LANGUAGES C ASM
  DESCRIPTION "A C runtime for Linux services that can say why it is stuck")

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux"
   OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  message(FATAL_ERROR "rouse needs Linux on x86-64 or aarch64, "
                      "not ${CMAKE_SYSTEM_NAME} on ${CMAKE_SYSTEM_PROCESSOR}.")
endif()

option(ROUSE_LTTNG "Build the LTTng provider, and let the command read LTTng traces" ON)
option(ROUSE_WEB "Build librouse-web and the rouse command" ON)
option(ROUSE_STATIC "Build static libraries beside the shared ones" ON)
option(ROUSE_LTO "Optimise librouse across its source files, except in Debug builds" ON)
option(ROUSE_TESTS "Build the tests, the examples and the fault build" OFF)
option(ROUSE_BENCH "Build the benchmarks" OFF)
option(ROUSE_WERROR "Treat warnings as errors" OFF)
set(ROUSE_SANITIZE "" CACHE STRING "The value of -fsanitize=, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Library.cmake)
include(cmake/Runtime.cmake)
if(ROUSE_WEB)
  include(cmake/Web.cmake)
endif()

if(ROUSE_TESTS)
  enable_testing()
  include(cmake/Testing.cmake)
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
if(ROUSE_BENCH)
  add_subdirectory(tests/bench)
endif()
