cmake_minimum_required(VERSION 3.18)
project(hwtally VERSION 1.0.0 DESCRIPTION "Linux performance counters" LANGUAGES C)

include(GNUInstallDirs)

set(is_top_level OFF)
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(is_top_level ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
  endif()
endif()

option(BUILD_TESTING "Build the tests, which need cmocka and bats" ${is_top_level})
option(HWTALLY_WERROR "Treat warnings as errors" OFF)
option(HWTALLY_FULLY_STATIC "Link programs statically, libc included" OFF)
set(HWTALLY_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/compiler.cmake)

add_subdirectory(lib)
add_subdirectory(cli)
include(cmake/startup.cmake)
include(cmake/install.cmake)

if(is_top_level)
  add_subdirectory(benchmarks EXCLUDE_FROM_ALL)
  add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
  if(HWTALLY_FULLY_STATIC AND CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64" AND NOT BUILD_TESTING)
    add_subdirectory(tests/guest EXCLUDE_FROM_ALL)
  endif()
endif()

if(BUILD_TESTING AND is_top_level)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
