# Each NAME.bats is one test of the built command. helpers.bash has what they share.

find_program(BATS_PROGRAM bats REQUIRED)

file(GLOB files CONFIGURE_DEPENDS *.bats)

foreach(file IN LISTS files)
  get_filename_component(name "${file}" NAME_WE)
  add_test(NAME cli/${name} COMMAND "${BATS_PROGRAM}" --tap "${file}")
  set_tests_properties(cli/${name} PROPERTIES
    TIMEOUT 300
    ENVIRONMENT "HWTALLY=$<TARGET_FILE:hwtally-cli>;WORKLOAD=$<TARGET_FILE:workload>;EXAMPLES=${PROJECT_BINARY_DIR}/examples")
endforeach()
