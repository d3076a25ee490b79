# What the guest has on its PATH: the command, the workload, and a program for each file in
# programs/. A .c file there is linked with libhwtally, and a .S file with nothing at all.
# Those in programs/x86/ are for that guest alone, and are linked with nothing either.

enable_language(ASM)
find_package(Threads REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/bin")

if(NOT BUILD_TESTING)
  add_subdirectory(../workloads workloads)
endif()
add_custom_target(guest-programs)
add_dependencies(guest-programs hwtally-cli workload tracer)
if(TARGET hwtally-simulator)
  add_custom_target(guest-simulator DEPENDS hwtally-simulator COMMAND "${CMAKE_COMMAND}" -E
    copy_if_different $<TARGET_FILE:hwtally-simulator> bin/hwtally-simulator)
  add_dependencies(guest-programs guest-simulator)
endif()
if(TARGET hwtally-python)
  add_dependencies(guest-programs hwtally-python)
endif()

file(GLOB sources CONFIGURE_DEPENDS programs/*.c programs/*.S)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  file(GLOB x86_sources CONFIGURE_DEPENDS programs/x86/*.c programs/x86/*.S)
  list(APPEND sources ${x86_sources})
endif()
foreach(source IN LISTS sources)
  get_filename_component(program "${source}" NAME_WE)
  add_executable(guest-${program} "${source}")
  set_target_properties(guest-${program} PROPERTIES OUTPUT_NAME ${program})
  if(source MATCHES "\\.S$|/x86/[^/]*$")
    target_compile_options(guest-${program} PRIVATE -ffreestanding -fno-stack-protector)
    target_link_options(guest-${program} PRIVATE -nostdlib -static)
  else()
    target_link_libraries(guest-${program} PRIVATE hwtally-internal Threads::Threads)
  endif()
  add_dependencies(guest-programs guest-${program})
endforeach()
