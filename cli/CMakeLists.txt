file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

add_executable(hwtally-cli ${sources})
set_target_properties(hwtally-cli PROPERTIES
  OUTPUT_NAME hwtally
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_include_directories(hwtally-cli PRIVATE .)
target_link_libraries(hwtally-cli PRIVATE hwtally-internal)

# A shared library costs every run its loading time, and the binary could not be copied alone.
option(HWTALLY_SHARED_JSON_C "Link the command with the shared json-c, as packagers prefer" OFF)
find_path(JSON_C_INCLUDE_DIR json-c/json_tokener.h)
if(HWTALLY_SHARED_JSON_C)
  find_library(JSON_C_SHARED_LIBRARY json-c)
  set(json_c "${JSON_C_SHARED_LIBRARY}")
else()
  # Some distributions ship no archive.
  find_library(JSON_C_LIBRARY NAMES libjson-c.a json-c)
  set(json_c "${JSON_C_LIBRARY}")
endif()
if(NOT JSON_C_INCLUDE_DIR OR NOT json_c)
  message(FATAL_ERROR "The command needs json-c: install libjson-c-dev or json-c-devel")
endif()
target_include_directories(hwtally-cli SYSTEM PRIVATE "${JSON_C_INCLUDE_DIR}")
target_link_libraries(hwtally-cli PRIVATE "${json_c}")
