# Each .c file is one program. This folder also builds alone, against an installed libhwtally.

cmake_minimum_required(VERSION 3.18)
project(hwtally-examples LANGUAGES C)

if(NOT TARGET hwtally::hwtally)
  find_package(hwtally REQUIRED)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
  get_filename_component(program "${source}" NAME_WE)
  add_executable(${program} "${source}")
  target_link_libraries(${program} PRIVATE hwtally::hwtally) # or hwtally::static
endforeach()
