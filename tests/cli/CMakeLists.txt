# Each NAME.bats is one test of the built command. helpers.bash has what they share.

find_program(BATS_PROGRAM bats REQUIRED)

set(logs "${CMAKE_CURRENT_BINARY_DIR}/logs")
file(GLOB files CONFIGURE_DEPENDS *.bats)

foreach(file IN LISTS files)
  get_filename_component(name "${file}" NAME_WE)
  add_test(NAME cli/${name}
    COMMAND bash -o pipefail -c [[mkdir -p "${2%/*}" && "$0" --tap "$1" | tee "$2"]]
            "${BATS_PROGRAM}" "${file}" "${logs}/${name}.tap")
  set_tests_properties(cli/${name} PROPERTIES
    TIMEOUT 300
    ENVIRONMENT "HWTALLY=$<TARGET_FILE:hwtally-cli>;WORKLOAD=$<TARGET_FILE:workload>")
endforeach()

# CTest hides the output of a test that passes, so it lists the skipped cases when it has finished.
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/CTestCustom.cmake" @ONLY CONTENT [[
set(CTEST_CUSTOM_PRE_TEST "\"@CMAKE_COMMAND@\" -E rm -rf \"@logs@\"")
set(CTEST_CUSTOM_POST_TEST
  "\"@CMAKE_COMMAND@\" \"-DLOGS=@logs@\" -P \"@CMAKE_CURRENT_SOURCE_DIR@/list-skips.cmake\"")
]])
