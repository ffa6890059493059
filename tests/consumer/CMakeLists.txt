# A user's project: cases in every kind of library, found by CTest.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_link_options(-Wl,--as-needed -Wl,--no-undefined)
if(TARE_SOURCE)
    add_subdirectory(${TARE_SOURCE} tare)
else()
    find_package(tare 0.1 REQUIRED)
endif()
link_libraries(tare::tare)
enable_testing()

add_library(runner OBJECT ../programs/main.cpp)
foreach(kind STATIC OBJECT SHARED)
    add_library(${kind}_cases ${kind} library.cpp)
    target_compile_definitions(${kind}_cases PRIVATE KIND="${kind}")
endforeach()

add_executable(libraries $<TARGET_OBJECTS:runner>)
tare_link_tests(libraries STATIC_cases OBJECT_cases SHARED_cases)
tare_discover_tests(libraries TEST_PREFIX "libraries: " LABELS libraries)

add_executable(dropped $<TARGET_OBJECTS:runner>)
target_link_libraries(dropped PRIVATE STATIC_cases)
tare_discover_tests(dropped LABELS dropped)

add_executable(names ../programs/names.cpp $<TARGET_OBJECTS:runner>)
tare_discover_tests(names LABELS names PROPERTIES ENVIRONMENT "A=1;START_THREAD=1")

add_executable(many ../programs/many.cpp $<TARGET_OBJECTS:runner>)
tare_discover_tests(many EXTRA_ARGS --filter=million "--exclude=a;b [" LABELS many)
