# What is installed: the command, the libraries, the header, and the files that find them.

include(CMakePackageConfigHelpers)

install(TARGETS hwtally-cli)
install(TARGETS hwtally-shared hwtally-static EXPORT hwtally)
install(DIRECTORY include/hwtally TYPE INCLUDE)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/hwtally")
install(EXPORT hwtally NAMESPACE hwtally:: FILE hwtally-config.cmake
  DESTINATION "${package_folder}")
write_basic_package_version_file(hwtally-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/hwtally-config-version.cmake"
  DESTINATION "${package_folder}")

# Paths start from the .pc file itself, so they hold after `cmake --install --prefix` or a move.
set(pc_folder "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
file(RELATIVE_PATH pc_to_include "${pc_folder}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/hwtally.pc.in hwtally.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/hwtally.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
