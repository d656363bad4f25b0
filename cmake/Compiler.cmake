# How everything in this tree is compiled. These settings have directory scope, so none of them
# reaches a project that includes rouse.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
  endif()
  find_program(CMAKE_C_COMPILER_LAUNCHER ccache)
  if(NOT CMAKE_C_COMPILER_LAUNCHER)
    set(CMAKE_C_COMPILER_LAUNCHER "")
  endif()
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime/include
                    ${PROJECT_SOURCE_DIR}/web/include)
add_compile_definitions(_GNU_SOURCE ROUSE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra)
if(ROUSE_WERROR)
  add_compile_options(-Werror)
endif()
if(NOT ROUSE_LTTNG)
  add_compile_definitions(ROUSE_NO_LTTNG)
endif()

if(ROUSE_SANITIZE)
  add_compile_options(-fsanitize=${ROUSE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${ROUSE_SANITIZE})
  # gcc warns at every atomic_thread_fence that ThreadSanitizer does not model it.
  if(ROUSE_SANITIZE MATCHES thread)
    add_compile_options($<$<COMPILE_LANG_AND_ID:C,GNU>:-Wno-tsan>)
  endif()
endif()

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
if(ROUSE_LTTNG OR ROUSE_WEB OR ROUSE_TESTS)
  find_package(PkgConfig REQUIRED)
endif()
