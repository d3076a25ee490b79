# The command and two clients of the library, linked once more with shim.c, which fails calls.

if(HWTALLY_FULLY_STATIC)
  return()
endif()

find_package(Threads REQUIRED)
find_program(PYTHON_PROGRAM python3 REQUIRED)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS shim.c)
file(STRINGS shim.c wraps REGEX "^WRAP")
list(TRANSFORM wraps REPLACE "^WRAP[_A-Z]*\\(([a-z_0-9]+),.*" "LINKER:--wrap=\\1")

add_library(fault-shim OBJECT shim.c)
# A wrapper passes on seven arguments, however many it was given.
target_compile_options(fault-shim PRIVATE -fno-sanitize=all)
target_link_options(fault-shim INTERFACE ${wraps} LINKER:--wrap=json_tokener_parse_ex -no-pie)
# Most of a run is the sanitizers' start-up and leak check, and gcc's shared runtimes add a third.
if(HWTALLY_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  target_link_options(fault-shim INTERFACE -static-libasan -static-libubsan)
endif()
add_custom_target(faulty DEPENDS workload)
if(TARGET hwtally-simulator)
  add_dependencies(faulty hwtally-simulator)
endif()

function(add_faulty name original)
  get_target_property(libraries ${original} LINK_LIBRARIES)
  list(FILTER libraries EXCLUDE REGEX "^::@")
  add_executable(faulty-${name} $<TARGET_OBJECTS:${original}>)
  target_link_libraries(faulty-${name} PRIVATE fault-shim ${libraries})
  add_dependencies(faulty faulty-${name})
endfunction()

add_faulty(hwtally hwtally-cli)
add_faulty(tracer tracer)
add_faulty(marked marked)

set(python "${PYTHON_PROGRAM}" -B)
add_test(NAME faults/soak
  COMMAND ${python} "${CMAKE_CURRENT_SOURCE_DIR}/soak.py" "${PROJECT_BINARY_DIR}")
set_tests_properties(faults/soak PROPERTIES SKIP_RETURN_CODE 77)
if(HWTALLY_SANITIZE MATCHES address)
  add_test(NAME faults/sample
    COMMAND ${python} "${CMAKE_CURRENT_SOURCE_DIR}/sweep.py" "${PROJECT_BINARY_DIR}" --sample 3)
  # It takes the CPUs' few breakpoints, which other tests count on.
  set_tests_properties(faults/sample PROPERTIES RUN_SERIAL ON)
endif()
