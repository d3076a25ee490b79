# The programs of tests/cli/regions*.bats.

find_package(Threads REQUIRED)

# A breakpoint needs an address that is the same in every run, so these are not PIEs.
function(add_marked name)
  add_executable(${name} marked.c ${ARGN})
  target_link_options(${name} PRIVATE -no-pie)
  target_link_libraries(${name} PRIVATE hwtally-internal Threads::Threads)
endfunction()

add_marked(marked)
# Tests count its stores, and without optimization a loop also stores its counter.
target_compile_options(marked PRIVATE -O2)

# Only what threads share is compiled again. These objects keep the archive's out of the link.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_FLAGS -fsanitize=thread)
check_c_source_compiles("int main(void) { return 0; }" HAVE_THREAD_SANITIZER)
unset(CMAKE_REQUIRED_FLAGS)
if(HAVE_THREAD_SANITIZER AND NOT HWTALLY_SANITIZE AND NOT HWTALLY_FULLY_STATIC)
  set(lib "${PROJECT_SOURCE_DIR}/lib")
  file(GLOB shared_by_threads CONFIGURE_DEPENDS "${lib}/instrument/*.c")
  add_marked(marked-tsan ${shared_by_threads}
    "${lib}/count/opener.c" "${lib}/count/group_set.c" "${lib}/frame/counter_total.c")
  target_compile_options(marked-tsan PRIVATE -fsanitize=thread)
  target_link_options(marked-tsan PRIVATE -fsanitize=thread)
endif()

if(NOT HWTALLY_FULLY_STATIC)
  add_library(plugin MODULE plugin.c)
  target_link_libraries(plugin PRIVATE hwtally::static)
  add_executable(unloader unloader.c)
  target_link_libraries(unloader PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endif()
