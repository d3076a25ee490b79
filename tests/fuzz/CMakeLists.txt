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

# The linker takes the parsers and what they call from this archive. It lacks perf_event_open(), so
# no target can open a counter.
file(GLOB_RECURSE product CONFIGURE_DEPENDS "${root}/lib/*.c" "${root}/cli/input/*.c"
     "${root}/cli/commands/import/*.c" "${root}/cli/sweep.c")
list(REMOVE_ITEM product "${root}/lib/kernel/perf.c")
add_library(fuzz-product STATIC ${product})
target_include_directories(fuzz-product PRIVATE "${root}/lib" "${root}/cli" "${root}/include")
target_include_directories(fuzz-product SYSTEM PRIVATE "${JSON_C_INCLUDE_DIR}")
# This keeps libpfm out, which tries counters when it is loaded.
target_compile_definitions(fuzz-product PRIVATE HWTALLY_FULLY_STATIC HWTALLY_LIBEXEC_DIR="")

add_executable(fuzz)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_link_libraries(fuzz PRIVATE fuzz-targets fuzz-product json-c m)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)

foreach(machine IN ITEMS intel-adl-hybrid intel-spr-2s arm-cmn700-2mesh)
  file(ARCHIVE_EXTRACT INPUT "${root}/tests/data/machines/${machine}.tar.gz")
  set(tracing "${CMAKE_CURRENT_BINARY_DIR}/${machine}/sys/kernel/tracing")
  file(WRITE "${tracing}/events/sched/sched_switch/id" "316\n")
  file(WRITE "${tracing}/events/sched/sched_wakeup/id" "318\n")
  file(WRITE "${tracing}/events/header_page" "")
endforeach()
