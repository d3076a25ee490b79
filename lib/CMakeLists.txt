file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

# Compiled once, for all three libraries below.
add_library(hwtally-objects OBJECT ${sources})
set_target_properties(hwtally-objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(hwtally-objects PRIVATE . ../include)
# objcopy cannot hide a symbol in the bytecode of link-time optimisation.
target_compile_options(hwtally-objects PRIVATE -fno-lto)
set_property(SOURCE count/simulator_exec.c APPEND
             PROPERTY COMPILE_DEFINITIONS HWTALLY_LIBEXEC_DIR="${CMAKE_INSTALL_FULL_LIBEXECDIR}")
# Such a program cannot load a library.
if(HWTALLY_FULLY_STATIC)
  set_property(SOURCE event/pfm.c base/text_input.c APPEND
               PROPERTY COMPILE_DEFINITIONS HWTALLY_FULLY_STATIC)
endif()

# For the command and the unit tests, which also call inner functions.
add_library(hwtally-internal STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:hwtally-objects>)
target_include_directories(hwtally-internal PUBLIC . ../include)

set(version_script "${CMAKE_CURRENT_SOURCE_DIR}/libhwtally.map")
add_library(hwtally-shared SHARED $<TARGET_OBJECTS:hwtally-objects>)
set_target_properties(hwtally-shared PROPERTIES
  EXPORT_NAME hwtally
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS "${version_script}")
# It stays after dlclose(), since threads that run on still hold regions and trace buffers.
target_link_options(hwtally-shared PRIVATE
  "LINKER:--version-script=${version_script}" "LINKER:-z,nodelete")

# Visibility means nothing in an archive, where our text_add() would clash with a program's own.
# So the objects are linked into one, whose hidden symbols can then be made local.
add_custom_command(OUTPUT hwtally.o
  COMMAND "${CMAKE_LINKER}" -r -o prelinked.o $<TARGET_OBJECTS:hwtally-objects>
  COMMAND "${CMAKE_OBJCOPY}" --localize-hidden prelinked.o hwtally.o
  DEPENDS hwtally-objects $<TARGET_OBJECTS:hwtally-objects>
  COMMENT "Hiding the inner symbols of libhwtally.a"
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(hwtally-static STATIC "${CMAKE_CURRENT_BINARY_DIR}/hwtally.o")
set_target_properties(hwtally-static PROPERTIES EXPORT_NAME static LINKER_LANGUAGE C)

foreach(library IN ITEMS hwtally-shared hwtally-static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME hwtally)
  target_include_directories(${library} INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
endforeach()

# Only an unoptimised build calls into libm, for sqrt(). In any other, --as-needed drops it.
# Before version 2.34, glibc has dlmopen() in libdl, and threads in libpthread.
foreach(library IN ITEMS hwtally-internal hwtally-shared hwtally-static)
  target_link_libraries(${library} PRIVATE m pthread ${CMAKE_DL_LIBS})
endforeach()

# A project that includes this one builds only what it links or installs.
if(NOT is_top_level AND NOT HWTALLY_INSTALL)
  set_target_properties(hwtally-objects hwtally-shared hwtally-static PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# The names that find_package() gives, for add_subdirectory() and FetchContent too.
add_library(hwtally::hwtally ALIAS hwtally-shared)
add_library(hwtally::static ALIAS hwtally-static)
