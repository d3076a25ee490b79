# What CPack makes: Debian packages, or if the build is fully static a tarball of the command.
# scripts/package sets the options, and leaves the notices and the unpacked wheel in the build folder.

set(HWTALLY_MAINTAINER "" CACHE STRING "The packages' maintainer, as in: Name <address>")
if(NOT HWTALLY_MAINTAINER)
  return()
endif()

set(notices "${PROJECT_BINARY_DIR}/notices")
set(CPACK_PACKAGE_CONTACT "${HWTALLY_MAINTAINER}")
set(CPACK_STRIP_FILES ON)

if(HWTALLY_FULLY_STATIC)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME "hwtally-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};hwtally;command;/")
  install(DIRECTORY "${notices}/licences" DESTINATION "${doc_folder}" COMPONENT command)
  include(CPack)
  return()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_PRE_BUILD_SCRIPTS "${PROJECT_SOURCE_DIR}/packaging/compress-manual.cmake")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SOURCE hwtally)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

function(debian_package component name section role)
  string(TOUPPER ${component} key)
  set(CPACK_DEBIAN_${key}_PACKAGE_NAME ${name} PARENT_SCOPE)
  set(CPACK_DEBIAN_${key}_PACKAGE_SECTION ${section} PARENT_SCOPE)
  set(CPACK_DEBIAN_${key}_DESCRIPTION
"hwtally counts hardware and software events, measures frequency and power,
times assembly snippets and traces threads. Every number is right, or says
why it is missing. It needs no kernel module, daemon or setuid helper.

${role}" PARENT_SCOPE)
  # The simulator holds Valgrind's code, so it has other terms than the rest.
  set(copyright "${notices}/copyright")
  if(component STREQUAL "simulator")
    set(copyright "${notices}/simulator/copyright")
  endif()
  install(FILES "${copyright}" "${notices}/changelog.gz"
    DESTINATION "share/doc/${name}" COMPONENT ${component})
endfunction()

set(library libhwtally${PROJECT_VERSION_MAJOR})
debian_package(command hwtally devel "This package has the command and its manual.")
debian_package(library ${library} libs "This package has the shared library.")
debian_package(development libhwtally-dev libdevel
  "This package has the headers, the static library and the API's manual pages.")
debian_package(module hwtally-dkms kernel
  "This package has the optional module for bench --kernel, which DKMS builds.")

set(module_folder "src/hwtally-${PROJECT_VERSION}")
foreach(name IN ITEMS dkms.conf postinst prerm)
  configure_file(packaging/dkms/${name}.in dkms/${name} @ONLY)
endforeach()
install(DIRECTORY module/ DESTINATION "${module_folder}" COMPONENT module
  PATTERN bench_device.h EXCLUDE) # It is a link.
install(FILES lib/kernel/bench_device.h "${PROJECT_BINARY_DIR}/dkms/dkms.conf"
  DESTINATION "${module_folder}" COMPONENT module)
set(CPACK_DEBIAN_MODULE_PACKAGE_ARCHITECTURE all)
set(CPACK_DEBIAN_MODULE_PACKAGE_DEPENDS dkms)
set(CPACK_DEBIAN_MODULE_PACKAGE_CONTROL_EXTRA
  "${PROJECT_BINARY_DIR}/dkms/postinst" "${PROJECT_BINARY_DIR}/dkms/prerm")

debian_package(python python3-hwtally python "This package has the module for Python 3.")

install(DIRECTORY "${PROJECT_BINARY_DIR}/wheel/" DESTINATION lib/python3/dist-packages
  COMPONENT python)
set(CPACK_DEBIAN_PYTHON_PACKAGE_DEPENDS "python3 (>= 3.11)")
set(CPACK_DEBIAN_PYTHON_PACKAGE_SUGGESTS "python3-pandas")
# An ordinary user cannot write the bytecode, and would compile the module at each import.
set(CPACK_DEBIAN_PYTHON_PACKAGE_CONTROL_EXTRA
  "${PROJECT_SOURCE_DIR}/packaging/python/postinst" "${PROJECT_SOURCE_DIR}/packaging/python/prerm")

if(TARGET hwtally-simulator)
  debian_package(simulator hwtally-simulator devel
    "This package has the simulator behind --simulate, which is linked with\nValgrind.")
  install(FILES packaging/simulator.lintian-overrides RENAME hwtally-simulator
    DESTINATION share/lintian/overrides COMPONENT simulator)
  set(CPACK_DEBIAN_SIMULATOR_PACKAGE_SHLIBDEPS OFF)
  set(CPACK_DEBIAN_COMMAND_PACKAGE_SUGGESTS hwtally-simulator)
endif()

# libpfm4 is loaded for vendors' event names, and `bench` runs GNU as.
set(CPACK_DEBIAN_COMMAND_PACKAGE_RECOMMENDS "libpfm4, binutils")
set(CPACK_DEBIAN_COMMAND_PACKAGE_SUGGESTS "hwtally-tables, git")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_RECOMMENDS "libpfm4, binutils")
set(CPACK_DEBIAN_PYTHON_PACKAGE_RECOMMENDS "libpfm4, binutils")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "${library} (= ${PROJECT_VERSION}), libc6-dev")

# Debian requires this trigger, although CPack adds maintainer scripts that run ldconfig too.
file(CONFIGURE OUTPUT triggers CONTENT "activate-noawait ldconfig\n")
# For the dependencies of packages that are built against the library.
file(CONFIGURE OUTPUT shlibs
  CONTENT "libhwtally ${PROJECT_VERSION_MAJOR} ${library} (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_CONTROL_EXTRA
  "${PROJECT_BINARY_DIR}/triggers" "${PROJECT_BINARY_DIR}/shlibs")

include(CPack)
