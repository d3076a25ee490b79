# A breakpoint needs an address that is the same in every run, so the workload is not a PIE.
# Sanitizers would add faults, threads and system calls of their own to its known answers.

find_package(Threads REQUIRED)

add_executable(workload workload.c)
set_target_properties(workload PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(workload PRIVATE -fno-pie -fno-sanitize=all)
target_link_options(workload PRIVATE -no-pie -fno-sanitize=all)
target_link_libraries(workload PRIVATE Threads::Threads)

if(CMAKE_CROSSCOMPILING)
  target_link_options(workload PRIVATE -static)
endif()

# It is built as the library is, with any sanitizer.
add_executable(tracer tracer.c)
target_link_libraries(tracer PRIVATE hwtally-internal Threads::Threads)

add_executable(toggler toggler.c)
set_target_properties(toggler PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_link_options(toggler PRIVATE -no-pie)
target_link_libraries(toggler PRIVATE hwtally-internal Threads::Threads)

add_executable(planted planted.c)
target_compile_options(planted PRIVATE -fno-sanitize=all)
target_link_options(planted PRIVATE -fno-sanitize=all)
