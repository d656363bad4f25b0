# Defines rouse::rouse and rouse::web, and the same with _static, as far as they were built.
# Each is also a component, so find_package(rouse COMPONENTS web) fails early without it.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/rouseTargets.cmake)

foreach(rouse_component IN LISTS rouse_FIND_COMPONENTS)
  if(TARGET rouse::${rouse_component})
    set(rouse_${rouse_component}_FOUND TRUE)
  elseif(rouse_FIND_REQUIRED_${rouse_component})
    set(rouse_FOUND FALSE)
    set(rouse_NOT_FOUND_MESSAGE "This rouse was built without rouse::${rouse_component}.")
  endif()
endforeach()
