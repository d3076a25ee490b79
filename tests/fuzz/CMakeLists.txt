# One program holds every target, and scripts/fuzz builds and runs it. Other builds only learn the
# flags of these sources, for clang-tidy.

set(root "${PROJECT_SOURCE_DIR}")

file(GLOB targets CONFIGURE_DEPENDS *.c)
add_library(fuzz-targets OBJECT ${targets})
target_include_directories(fuzz-targets PUBLIC "${root}/lib" "${root}/cli" "${root}/include")
target_compile_definitions(fuzz-targets PRIVATE MACHINES_DIR="${CMAKE_CURRENT_BINARY_DIR}")

if(NOT HWTALLY_SANITIZE MATCHES "fuzzer")
  return()
endif()

# The parsers and what they call. Nothing here can open a counter or start a program.
set(patterns
  lib/base/*.c lib/event/*.c
  lib/kernel/cpuid.c lib/kernel/descriptor.c lib/kernel/files.c lib/kernel/mounts.c
  lib/kernel/ticks.c lib/kernel/timer.c lib/kernel/tracefs.c lib/kernel/tsc_frequency.c lib/machine/*.c
  lib/model/e*.c lib/model/frame.c lib/model/labels.c lib/model/reading.c
  lib/output/digits.c lib/output/field.c lib/output/record.c
  lib/bench/*config*.c lib/bench/isa_*.c lib/bench/macros.c lib/bench/object.c
  lib/trace/in*.c lib/trace/merge*.c lib/trace/point_sort.c lib/trace/recording_*.c
  lib/trace/s*.c lib/trace/tournament.c
  cli/input/*.c cli/commands/import/mapfile.c cli/commands/import/table_reader.c
  cli/commands/import/vendor_*.c)
list(TRANSFORM patterns PREPEND "${root}/")
file(GLOB parsers CONFIGURE_DEPENDS ${patterns})

add_executable(fuzz ${parsers})
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
# This keeps libpfm out, which tries counters when it is loaded.
target_compile_definitions(fuzz PRIVATE HWTALLY_FULLY_STATIC)
target_include_directories(fuzz SYSTEM PRIVATE "${JSON_C_INCLUDE_DIR}")
target_link_libraries(fuzz PRIVATE fuzz-targets json-c m)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)

foreach(machine IN ITEMS intel-adl-hybrid intel-spr-2s arm-cmn700-2mesh)
  file(ARCHIVE_EXTRACT INPUT "${root}/tests/data/machines/${machine}.tar.gz")
  set(tracing "${CMAKE_CURRENT_BINARY_DIR}/${machine}/sys/kernel/tracing")
  file(WRITE "${tracing}/events/sched/sched_switch/id" "316\n")
  file(WRITE "${tracing}/events/sched/sched_wakeup/id" "318\n")
  file(WRITE "${tracing}/events/header_page" "")
endforeach()
