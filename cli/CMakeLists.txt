file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

add_executable(hwtally-cli ${sources})
set_target_properties(hwtally-cli PROPERTIES
  OUTPUT_NAME hwtally
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_include_directories(hwtally-cli PRIVATE .)
target_link_libraries(hwtally-cli PRIVATE hwtally-internal)
