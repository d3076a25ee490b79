file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

add_library(hwtally-objects OBJECT ${sources})
set_target_properties(hwtally-objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(hwtally-objects PRIVATE . ../include)

# For the command and the unit tests, which also call inner functions.
add_library(hwtally-internal STATIC $<TARGET_OBJECTS:hwtally-objects>)
target_include_directories(hwtally-internal PUBLIC . ../include)
target_link_libraries(hwtally-internal PUBLIC m)
