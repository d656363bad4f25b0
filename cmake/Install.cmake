# What `cmake --install` copies. No installed file names the prefix, so the tree can be moved.
# Each component is a Debian package (Packages.cmake).

include(CMakePackageConfigHelpers)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/rouse)

function(rouse_install_pkgconfig name description requires libs)
  file(RELATIVE_PATH includedir
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/rouse.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT dev)
endfunction()

# rouse_install_library(NAME COMPONENT HEADERS DESCRIPTION REQUIRED_LIBRARY STATIC_FLAGS)
function(rouse_install_library name component headers description requires static_flags)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${headers}/ TYPE INCLUDE COMPONENT dev)
  install(TARGETS ${name} EXPORT rouse
    LIBRARY COMPONENT ${component} NAMELINK_COMPONENT dev
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  rouse_install_pkgconfig(${name} "${description}" "${requires}" "-L\${libdir} -l${name}")
  if(ROUSE_STATIC)
    install(TARGETS ${name}-static EXPORT rouse
      ARCHIVE COMPONENT dev
      INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    list(TRANSFORM requires APPEND -static)
    list(JOIN static_flags " " flags)
    rouse_install_pkgconfig(${name}-static "${description}, linked statically" "${requires}"
      "-L\${libdir} -l:lib${name}.a ${flags}")
  endif()
endfunction()

set(runtime_link_flags -pthread -ldl -Wl,-z,nodelete)
if(ROUSE_LTTNG)
  install(TARGETS rouse-lttng LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/rouse COMPONENT lttng)
  if(ROUSE_STATIC)
    list(APPEND runtime_link_flags "-Wl,-rpath=\${libdir}/rouse")
    file(RELATIVE_PATH libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
    target_link_options(rouse-static INTERFACE
      $<INSTALL_INTERFACE:LINKER:-rpath=$<INSTALL_PREFIX>/${libdir}/rouse>)
  endif()
endif()
rouse_install_library(rouse runtime runtime/include "${PROJECT_DESCRIPTION}" ""
  "${runtime_link_flags}")

if(ROUSE_WEB)
  rouse_install_library(rouse-web web web/include "The embedded dashboard of rouse" rouse
    "${web_link_flags}")
  install(FILES ${PROJECT_SOURCE_DIR}/web/openapi.yaml ${PROJECT_SOURCE_DIR}/web/alerts.yaml
    DESTINATION ${CMAKE_INSTALL_DATADIR}/rouse COMPONENT web)
  install(TARGETS rouse-command COMPONENT command)
  install(FILES ${PROJECT_SOURCE_DIR}/web/cli/rouse.1
    DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT command)
  install(FILES ${PROJECT_SOURCE_DIR}/web/cli/rouse.bash RENAME rouse
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT command)
endif()

install(FILES ${PROJECT_SOURCE_DIR}/LICENSE
  DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/rouse COMPONENT runtime)

install(EXPORT rouse NAMESPACE rouse:: FILE rouseTargets.cmake
  DESTINATION ${config_dir} COMPONENT dev)
write_basic_package_version_file(rouseConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_SOURCE_DIR}/cmake/rouseConfig.cmake
              ${PROJECT_BINARY_DIR}/rouseConfigVersion.cmake
  DESTINATION ${config_dir} COMPONENT dev)
