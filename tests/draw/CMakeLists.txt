# The charts: their arithmetic and bounds with cmocka, and their files in the programs that read them.

find_program(BATS_PROGRAM bats REQUIRED)

foreach(name scale charts bins decimal)
  add_executable(test_draw_${name} test_${name}.c)
  target_include_directories(test_draw_${name} PRIVATE ../unit)
  target_link_libraries(test_draw_${name} PRIVATE hwtally-draw unit-helpers m)
  add_test(NAME draw/${name} COMMAND test_draw_${name})
endforeach()
target_sources(test_draw_bins PRIVATE "${PROJECT_SOURCE_DIR}/cli/trace/bins.c")

add_executable(draw-sample sample.c)
target_link_libraries(draw-sample PRIVATE hwtally-draw)

add_test(NAME draw/files COMMAND "${BATS_PROGRAM}" --tap "${CMAKE_CURRENT_SOURCE_DIR}/files.bats")
set_tests_properties(draw/files PROPERTIES
  TIMEOUT 300
  ENVIRONMENT "SAMPLE=$<TARGET_FILE:draw-sample>")
