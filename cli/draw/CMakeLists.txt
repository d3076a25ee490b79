# A library, so that tests can draw without the command.

# Each of these files becomes a string that canvas.h declares.
set(assets "#include \"draw/canvas.h\"\n")
foreach(file chart.css page.css page.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(MAKE_C_IDENTIFIER "asset_${file}" name)
  string(APPEND assets "const char ${name}[] = \"${bytes}\";\n")
endforeach()
file(CONFIGURE OUTPUT assets.c CONTENT "@assets@" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(hwtally-draw STATIC ${sources} "${CMAKE_CURRENT_BINARY_DIR}/assets.c")
target_include_directories(hwtally-draw PUBLIC ..)
target_link_libraries(hwtally-draw PUBLIC hwtally-internal)
