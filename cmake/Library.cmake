# The source tree is compiled in parts, each once, and the shipped libraries are made of parts.

# rouse_glob(VARIABLE PATTERN...): the files that match, at any depth under the source root.
function(rouse_glob variable)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# rouse_add_part(NAME SOURCE...): an archive that is never installed. A program that links it can
# reach its internal symbols.
function(rouse_add_part name)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.c CONTENT "")
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${ARGN} ${PROJECT_BINARY_DIR}/empty.c)
  set_target_properties(${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/parts)
  target_compile_options(${name} PRIVATE -fno-semantic-interposition -fno-plt)
endfunction()

# rouse_add_library(NAME EXPORT_NAME HEADERS dir PARTS part... LINK library...)
function(rouse_add_library name export_name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" HEADERS "PARTS;LINK")
  list(TRANSFORM arg_PARTS REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)

  add_library(${name} SHARED ${objects})
  add_library(rouse::${export_name} ALIAS ${name})
  set_target_properties(${name} PROPERTIES
    EXPORT_NAME ${export_name} LINKER_LANGUAGE C LINK_DEPENDS ${exports}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  target_include_directories(${name} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${arg_HEADERS}>)
  target_link_libraries(${name} PRIVATE ${arg_LINK})
  # nodelete: threads and thread-exit destructors outlive a dlclose.
  # now: lazy binding would run the dynamic linker on a task's small stack.
  target_link_options(${name} PRIVATE
    LINKER:--version-script=${exports},-Bsymbolic-functions,--as-needed
    LINKER:-z,nodelete,-z,now,-z,relro,-z,noexecstack)
  if(NOT ROUSE_SANITIZE)
    target_link_options(${name} PRIVATE LINKER:--no-undefined)
  endif()
endfunction()
