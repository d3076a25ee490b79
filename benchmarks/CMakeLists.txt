# The programs that the *.sh here run. `make benchmark` builds them.

add_executable(race race.c race_report.c)
target_link_libraries(race PRIVATE hwtally-internal)
add_executable(stat_arrays stat_arrays.c)
target_link_libraries(stat_arrays PRIVATE hwtally-internal)
add_custom_target(benchmarks DEPENDS race stat_arrays)
add_executable(freq_samples freq_samples.c)
target_link_libraries(freq_samples PRIVATE hwtally-internal)
add_dependencies(benchmarks freq_samples)
if(BUILD_TESTING)
  add_dependencies(benchmarks workload)
endif()

# A floor is compiled and linked as the command is, but uses nothing of the library.
file(GLOB floors CONFIGURE_DEPENDS floor_*.c)
foreach(source IN LISTS floors)
  get_filename_component(program "${source}" NAME_WE)
  add_executable(${program} "${source}")
  add_dependencies(benchmarks ${program})
endforeach()

find_package(Threads REQUIRED)
add_executable(points points.c)
target_include_directories(points PRIVATE ../lib)
target_link_libraries(points PRIVATE Threads::Threads
  $<IF:$<BOOL:${HWTALLY_FULLY_STATIC}>,hwtally::static,hwtally::hwtally>)
add_dependencies(benchmarks points)

add_executable(region_cost region_cost.c)
target_link_libraries(region_cost PRIVATE hwtally-internal)
add_dependencies(benchmarks region_cost)
find_library(PAPI_LIBRARY libpapi.so)
if(PAPI_LIBRARY AND NOT HWTALLY_FULLY_STATIC)
  target_compile_definitions(region_cost PRIVATE HAVE_PAPI)
  target_link_libraries(region_cost PRIVATE "${PAPI_LIBRARY}")
endif()
