# A user's project. It fetches rouse from REPOSITORY if that is set, and finds it otherwise.
cmake_minimum_required(VERSION 3.22)
project(consumer C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(rouse GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(rouse)
else()
  find_package(rouse 0.1 REQUIRED COMPONENTS web)
endif()

add_executable(app app.c)
target_link_libraries(app PRIVATE rouse::rouse rouse::web)

add_executable(app-static app.c)
target_link_libraries(app-static PRIVATE rouse::rouse_static rouse::web_static)
