# The Python package. The target hwtally-python leaves it, ready to import, in python/ of the build.

# Only the headers are needed, so -DPython3_INCLUDE_DIR=DIR serves a cross build too.
if(NOT Python3_INCLUDE_DIR)
  find_package(Python3 3.11 QUIET COMPONENTS Interpreter)
  if(Python3_FOUND)
    execute_process(OUTPUT_VARIABLE Python3_INCLUDE_DIR OUTPUT_STRIP_TRAILING_WHITESPACE
      COMMAND "${Python3_EXECUTABLE}" -c "import sysconfig; print(sysconfig.get_path('include'))")
  endif()
endif()
if(NOT EXISTS "${Python3_INCLUDE_DIR}/Python.h")
  if(HWTALLY_PYTHON STREQUAL "AUTO")
    message(STATUS "The Python package is left out, for lack of the headers of Python 3.11 or later")
    return()
  endif()
  message(FATAL_ERROR "The Python package needs Python 3.11 or later, and its headers (python3-dev)")
endif()

set(package "${CMAKE_CURRENT_BINARY_DIR}/hwtally")

file(GLOB sources CONFIGURE_DEPENDS ext/*.c)
add_library(hwtally-extension MODULE ${sources})
set_target_properties(hwtally-extension PROPERTIES
  PREFIX "" OUTPUT_NAME _hwtally SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY "${package}")
target_include_directories(hwtally-extension SYSTEM PRIVATE "${Python3_INCLUDE_DIR}")
# Debian's pyconfig.h includes the architecture's own, from the folder above.
if(CMAKE_CROSSCOMPILING)
  target_include_directories(hwtally-extension SYSTEM PRIVATE "${Python3_INCLUDE_DIR}/..")
endif()
# Python ends a daemon thread with pthread_exit(), which must run no cleanup without the GIL.
target_compile_options(hwtally-extension PRIVATE -fno-exceptions)
target_link_libraries(hwtally-extension PRIVATE hwtally::static)
# The process may load libhwtally.so too, of another version.
target_link_options(hwtally-extension PRIVATE "LINKER:--exclude-libs,ALL")

file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/hwtally"
  hwtally/*.py hwtally/*.pyi hwtally/py.typed)
foreach(module IN LISTS modules)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/hwtally/${module}")
  add_custom_command(OUTPUT "${package}/${module}" DEPENDS "${source}"
    COMMAND "${CMAKE_COMMAND}" -E copy "${source}" "${package}/${module}" VERBATIM)
  list(APPEND copies "${package}/${module}")
endforeach()
add_custom_target(hwtally-python ALL DEPENDS hwtally-extension ${copies})

# The library looks for the simulator beside its own file, which here is the extension.
if(TARGET hwtally-simulator)
  add_custom_command(OUTPUT "${package}/hwtally-simulator" DEPENDS hwtally-simulator
    COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_FILE:hwtally-simulator> "${package}" VERBATIM)
  target_sources(hwtally-python PRIVATE "${package}/hwtally-simulator")
endif()

install(DIRECTORY "${package}" DESTINATION . COMPONENT python EXCLUDE_FROM_ALL
  USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
