# kernel/ is a simulated kernel. Each test_NAME.c is a cmocka program that runs libhwtally on it.

file(GLOB programs CONFIGURE_DEPENDS test_*.c)
file(GLOB helpers CONFIGURE_DEPENDS *.c kernel/*.c)
list(REMOVE_ITEM helpers ${programs})

# Objects come before archives on the link line, so the library's perf.c and affinity.c stay out.
add_library(simulated-kernel OBJECT ${helpers})
target_link_libraries(simulated-kernel PUBLIC unit-helpers)
target_include_directories(simulated-kernel PUBLIC . ../unit)

foreach(source IN LISTS programs)
  get_filename_component(program "${source}" NAME_WE)
  string(REPLACE "test_" "" name "${program}")
  add_executable(sim_${name} "${source}")
  target_link_libraries(sim_${name} PRIVATE simulated-kernel)
  add_test(NAME sim/${name} COMMAND sim_${name})
endforeach()

# It imports tables.
set_tests_properties(sim/tree PROPERTIES ENVIRONMENT "HWTALLY=$<TARGET_FILE:hwtally-cli>")
