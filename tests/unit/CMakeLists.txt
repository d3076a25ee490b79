# Each test_NAME.c is one cmocka program. The other files here are helpers that they all share.

find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_package(Threads REQUIRED)

file(GLOB programs CONFIGURE_DEPENDS test_*.c)
file(GLOB helpers CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM helpers ${programs})

add_library(unit-helpers STATIC ${helpers})
target_link_libraries(unit-helpers PUBLIC hwtally-internal ${CMOCKA_LIBRARY} Threads::Threads)
target_compile_definitions(unit-helpers PUBLIC TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")

foreach(source IN LISTS programs)
  get_filename_component(program "${source}" NAME_WE)
  string(REPLACE "test_" "unit/" name "${program}")
  add_executable(${program} "${source}")
  target_link_libraries(${program} PRIVATE unit-helpers)
  add_test(NAME ${name} COMMAND ${program})
endforeach()
