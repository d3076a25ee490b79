# The property test of threads, forks and execs. random_trees.py explains how to run it for longer.

find_program(PYTHON_PROGRAM python3 REQUIRED)

add_test(NAME threads/random-trees
  COMMAND "${PYTHON_PROGRAM}" -B "${CMAKE_CURRENT_SOURCE_DIR}/random_trees.py"
    "$<TARGET_FILE:hwtally-cli>" "$<TARGET_FILE:workload>")
# A race: an ordinary user's intervals by process, with new threads just before the first fork.
add_test(NAME threads/first-fork
  COMMAND "${PYTHON_PROGRAM}" -B "${CMAKE_CURRENT_SOURCE_DIR}/random_trees.py"
    "$<TARGET_FILE:hwtally-cli>" "$<TARGET_FILE:workload>" --seed 275)
# A CPU has few breakpoints, and other tests count on them.
set_tests_properties(threads/random-trees threads/first-fork
  PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON TIMEOUT 300)
