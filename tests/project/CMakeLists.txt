# Each NAME.bats checks the project itself: its layers, what it installs, and its tools.

find_program(BATS_PROGRAM bats REQUIRED)

set(environment
  "SOURCE=${PROJECT_SOURCE_DIR}"
  "BUILD=${PROJECT_BINARY_DIR}"
  "BUILD_TYPE=${CMAKE_BUILD_TYPE}"
  "CC=${CMAKE_C_COMPILER}"
  "LIBDIR=${CMAKE_INSTALL_LIBDIR}"
  "SANITIZE=${HWTALLY_SANITIZE}")

add_custom_target(project-test-programs ALL)
add_dependencies(project-test-programs benchmarks)

file(GLOB files CONFIGURE_DEPENDS *.bats)
foreach(file IN LISTS files)
  get_filename_component(name "${file}" NAME_WE)
  add_test(NAME project/${name}
    COMMAND "${BATS_PROGRAM}" --tap --print-output-on-failure "${file}")
  set_tests_properties(project/${name} PROPERTIES ENVIRONMENT "${environment}")
endforeach()
