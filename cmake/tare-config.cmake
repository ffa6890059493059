include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/tare-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/tare_functions.cmake)
