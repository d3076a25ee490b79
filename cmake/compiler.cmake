# The language, warnings and sanitizers of everything in this project.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)

add_compile_definitions(_GNU_SOURCE HWTALLY_VERSION="${PROJECT_VERSION}")
add_compile_options(
  -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings
  -Wstrict-prototypes -Wmissing-prototypes -Wimplicit-fallthrough
  -ffunction-sections -fdata-sections
  # sqrt() becomes one instruction, and start-up does not pay for loading libm.
  -fno-math-errno
  "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")
add_link_options(-Wl,--as-needed -Wl,--gc-sections)

if(HWTALLY_WERROR)
  add_compile_options(-Werror)
endif()

if(HWTALLY_FULLY_STATIC)
  string(APPEND CMAKE_EXE_LINKER_FLAGS " -static")
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()

if(HWTALLY_SANITIZE)
  add_compile_options(-fsanitize=${HWTALLY_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${HWTALLY_SANITIZE})
endif()
