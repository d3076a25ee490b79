add_subdirectory(unit)
add_subdirectory(workloads)
add_subdirectory(cli)
add_subdirectory(project)
