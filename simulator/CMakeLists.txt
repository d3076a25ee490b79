# The simulator behind --simulate. It is linked with Valgrind's core, which puts it under the GPL,
# so it is an executable and a component of its own. Without Valgrind's files it is left out.

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(arch amd64)
else()
  set(arch arm64)
endif()
find_path(VALGRIND_INCLUDE_DIR pub_tool_tooliface.h PATH_SUFFIXES valgrind)
find_library(VALGRIND_CORE_LIBRARY libcoregrind-${arch}-linux.a PATH_SUFFIXES valgrind)
if(NOT VALGRIND_INCLUDE_DIR OR NOT VALGRIND_CORE_LIBRARY)
  message(STATUS "Valgrind's headers and libraries were not found, so there is no --simulate")
  return()
endif()
get_filename_component(libraries "${VALGRIND_CORE_LIBRARY}" DIRECTORY)
file(STRINGS "${libraries}/../pkgconfig/valgrind.pc" load_address REGEX "^valt_load_address=")
string(REGEX REPLACE ".*=" "" load_address "${load_address}")
file(GLOB support "${libraries}/libgcc-sup-${arch}-linux.a")

# There is no libc, so no sanitizer, hardening or coverage that the rest is built with can work.
set(CMAKE_C_FLAGS "")
set(CMAKE_EXE_LINKER_FLAGS "")
get_directory_property(options COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX "sanitize")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}" LINK_OPTIONS "")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(hwtally-simulator ${sources})
set_target_properties(hwtally-simulator PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" INTERPROCEDURAL_OPTIMIZATION OFF)
target_include_directories(hwtally-simulator PRIVATE ../lib)
target_include_directories(hwtally-simulator SYSTEM PRIVATE "${VALGRIND_INCLUDE_DIR}")
target_compile_definitions(hwtally-simulator PRIVATE
  VGA_${arch}=1 VGO_linux=1 VGP_${arch}_linux=1 VGPV_${arch}_linux_vanilla=1)
target_compile_options(hwtally-simulator PRIVATE
  -fno-stack-protector -fno-builtin -fno-strict-aliasing -fno-pie)
target_link_options(hwtally-simulator PRIVATE
  -static -nodefaultlibs -nostartfiles "LINKER:-u,_start,-Ttext-segment=${load_address}")
foreach(function IN ITEMS Plain_di_notify_mmap Plain_env_setenv Plain_find_executable Plain_getenv
    Plain_pre_exec_check Plain_split_up_argv
    ModuleLocal_read_callframe_info_dwarf3 ModuleLocal_read_debuginfo_dwarf3)
  target_link_options(hwtally-simulator PRIVATE "LINKER:--wrap=vg${function}")
endforeach()
target_link_libraries(hwtally-simulator PRIVATE
  "${VALGRIND_CORE_LIBRARY}" "${libraries}/libvex-${arch}-linux.a" gcc ${support})

# The library looks for it beside its own file.
file(CREATE_LINK ../hwtally-simulator "${PROJECT_BINARY_DIR}/lib/hwtally-simulator" SYMBOLIC)
if(HWTALLY_INSTALL)
  install(TARGETS hwtally-simulator DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/hwtally"
    COMPONENT simulator)
endif()
