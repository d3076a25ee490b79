# Each test_NAME.py is one test of the Python package, as it stands in the build folder.

# Debian's python3-pytest belongs to the system's interpreter, which need not be first in $PATH.
find_program(HWTALLY_TEST_PYTHON python3 HINTS /usr/bin REQUIRED
  DOC "The Python that runs the package's tests. It needs pytest, pandas and IPython")

set(environment
  "PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/python"
  "PYTHONPYCACHEPREFIX=${PROJECT_BINARY_DIR}/pycache"
  "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1"
  "PYTEST_PLUGINS=pytest_hwtally"
  "SOURCE=${PROJECT_SOURCE_DIR}"
  "BUILD=${PROJECT_BINARY_DIR}"
  "HWTALLY=$<TARGET_FILE:hwtally-cli>"
  "WORKLOAD=$<TARGET_FILE:workload>")

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE ".*/test_(.*)\\.py$" "\\1" name "${file}")
  add_test(NAME python/${name}
    COMMAND "${HWTALLY_TEST_PYTHON}" -m pytest -q -rsfE -p no:cacheprovider "${file}")
  set_tests_properties(python/${name} PROPERTIES ENVIRONMENT "${environment}")
endforeach()
