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
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/parts)
  target_compile_options(${name} PRIVATE -fno-semantic-interposition -fno-plt -fno-lto)
endfunction()

function(rouse_add_shared_library name objects)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  add_library(${name} SHARED ${objects})
  set_target_properties(${name} PROPERTIES
    LINK_DEPENDS ${exports} VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  # nodelete: threads and thread-exit destructors outlive a dlclose.
  # now: lazy binding would run the dynamic linker on a task's small stack.
  target_link_options(${name} PRIVATE ${ARGN}
    LINKER:--version-script=${exports},-Bsymbolic-functions,--as-needed
    LINKER:-z,nodelete,-z,now,-z,relro,-z,noexecstack)
  if(NOT ROUSE_SANITIZE AND NOT CMAKE_C_FLAGS MATCHES -fsanitize)
    target_link_options(${name} PRIVATE LINKER:--no-undefined)
  endif()
endfunction()

# Hidden visibility means nothing to an archive. So that internal names cannot clash with the
# user's, the objects are merged into one in which only the API is global.
function(rouse_add_static_library name objects)
  set(merged ${PROJECT_BINARY_DIR}/parts/${name}.o)
  set(options ${ARGN})
  if(-flto IN_LIST options)
    list(APPEND options -flinker-output=nolto-rel)
  endif()
  if(CMAKE_C_COMPILER_TARGET)
    list(APPEND options --target=${CMAKE_C_COMPILER_TARGET})
  endif()
  add_custom_command(OUTPUT ${merged}
    COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -fPIC ${options} -o ${merged} ${objects}
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden --wildcard --keep-global-symbol=rouse_* ${merged}
    DEPENDS ${objects}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${name}-static STATIC ${merged})
  set_target_properties(${name}-static PROPERTIES OUTPUT_NAME ${name})
  target_link_options(${name}-static INTERFACE LINKER:-z,nodelete) # if it goes into a plugin
endfunction()

# rouse_add_library(NAME ALIAS HEADERS folder PARTS part... LINK library... [OPTIONS flag...])
# Adds NAME and NAME-static, which users know as rouse::ALIAS and rouse::ALIAS_static.
function(rouse_add_library name alias)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" HEADERS "PARTS;LINK;OPTIONS")
  list(TRANSFORM arg_PARTS REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  rouse_add_shared_library(${name} "${objects}" ${arg_OPTIONS})
  set(targets ${name})
  if(ROUSE_STATIC)
    rouse_add_static_library(${name} "${objects}" ${arg_OPTIONS})
    list(APPEND targets ${name}-static)
  endif()

  foreach(target IN LISTS targets)
    string(REPLACE ${name} ${alias} export_name ${target})
    string(REPLACE - _ export_name ${export_name})
    add_library(rouse::${export_name} ALIAS ${target})
    add_dependencies(${target} ${arg_PARTS})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${export_name} LINKER_LANGUAGE C)
    target_include_directories(${target} INTERFACE
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${arg_HEADERS}>)
    target_link_libraries(${target} PRIVATE ${arg_LINK})
  endforeach()
endfunction()
