# What is installed, in the components "command", "library" and "development".

include(CMakePackageConfigHelpers)

install(TARGETS hwtally-shared hwtally-static EXPORT hwtally
  LIBRARY COMPONENT library NAMELINK_COMPONENT development
  ARCHIVE COMPONENT development)
install(DIRECTORY include/hwtally TYPE INCLUDE COMPONENT development)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/hwtally")
install(EXPORT hwtally NAMESPACE hwtally:: FILE hwtally-config.cmake
  DESTINATION "${package_folder}" COMPONENT development)
write_basic_package_version_file(hwtally-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/hwtally-config-version.cmake"
  DESTINATION "${package_folder}" COMPONENT development)

# Paths start from the .pc file itself, so they hold after `cmake --install --prefix` or a move.
set(pc_folder "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
file(RELATIVE_PATH pc_to_include "${pc_folder}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/hwtally.pc.in hwtally.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/hwtally.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig"
  COMPONENT development)

if(NOT HWTALLY_COMMAND)
  return()
endif()

install(TARGETS hwtally-cli COMPONENT command)

# Laid out as in the sources, so that the links between them hold.
install(FILES README.md DESTINATION "${doc_folder}" COMPONENT command)
install(DIRECTORY docs examples DESTINATION "${doc_folder}" USE_SOURCE_PERMISSIONS
  COMPONENT command)

install(FILES completions/hwtally.bash RENAME hwtally
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" COMPONENT command)
# Debian's zsh looks in site-functions only under /usr/local.
set(zsh_folder site-functions)
if(CMAKE_INSTALL_PREFIX STREQUAL "/usr" AND EXISTS /etc/debian_version)
  set(zsh_folder vendor-completions)
endif()
install(FILES completions/hwtally.zsh RENAME _hwtally
  DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/${zsh_folder}" COMPONENT command)

# systemd looks in lib/, whatever the folder of libraries is called.
configure_file(packaging/hwtally-textfile.service.in hwtally-textfile.service @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/hwtally-textfile.service" DESTINATION lib/systemd/system
  COMPONENT command)
