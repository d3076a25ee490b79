# Most of what `stat true` costs beyond the kernel's counting is page faults. These spare some.

include(CheckCSourceCompiles)

# Not every linker takes every option, and some only warn.
function(link_command_with_option name option condition)
  set(CMAKE_REQUIRED_LINK_OPTIONS "${option}" -Wl,--fatal-warnings)
  set(CMAKE_REQUIRED_QUIET ON)
  check_c_source_compiles("#include <features.h>
    int main(void) { _Static_assert(${condition}, \"\"); }" ${name})
  if(${name})
    target_link_options(hwtally-cli PRIVATE "${option}")
  endif()
endfunction()

# The part of the code that `stat` runs lies together.
set(order "${CMAKE_CURRENT_LIST_DIR}/startup.ld")
link_command_with_option(HWTALLY_CAN_ORDER_CODE "-Wl,-T,${order}" 1)
set_property(TARGET hwtally-cli APPEND PROPERTY LINK_DEPENDS "${order}")

# Relocations become a bitmap, which older loaders cannot read.
link_command_with_option(HWTALLY_CAN_PACK_RELOCATIONS -Wl,-z,pack-relative-relocs
                         "__GLIBC_PREREQ(2, 36)")

# These files run between fork and exec, where lazy binding would fault the loader in once more.
set_source_files_properties(lib/count/workload.c cli/process.c DIRECTORY lib cli
                            PROPERTIES COMPILE_OPTIONS -fno-plt)
