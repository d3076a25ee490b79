# The manual pages. Those of the API come from the headers, and those of the commands from --help.

find_program(SCDOC_PROGRAM scdoc)
if(NOT SCDOC_PROGRAM)
  message(STATUS "No manual pages: scdoc is missing")
  return()
endif()

file(GLOB tools CONFIGURE_DEPENDS generate *.awk)

# pages(SECTION COMPONENT ARGUMENT... DEPENDS ...)
function(pages section component)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" DEPENDS)
  add_custom_command(OUTPUT man${section}.stamp
    COMMAND "${CMAKE_COMMAND}" -E env "SCDOC=${SCDOC_PROGRAM}" "VERSION=${PROJECT_VERSION}"
            "DOCS=${docs}" "${CMAKE_CURRENT_SOURCE_DIR}/generate" ${section} man${section}
            ${arg_UNPARSED_ARGUMENTS}
    COMMAND "${CMAKE_COMMAND}" -E touch man${section}.stamp
    DEPENDS ${tools} ${arg_DEPENDS}
    COMMENT "Writing section ${section} of the manual"
    VERBATIM)
  add_custom_target(hwtally-man${section} ALL DEPENDS man${section}.stamp)
  install(DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/man${section}" TYPE MAN COMPONENT ${component})
endfunction()

get_filename_component(docs "${doc_folder}/docs" ABSOLUTE BASE_DIR "${CMAKE_INSTALL_PREFIX}")
file(GLOB headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/hwtally/*.h")
pages(3 development ${headers} DEPENDS ${headers})

if(NOT HWTALLY_COMMAND)
  return()
elseif(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "No manual pages for the commands: set CMAKE_CROSSCOMPILING_EMULATOR for those")
  return()
endif()
file(GLOB prose CONFIGURE_DEPENDS *.scd)
pages(1 command ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:hwtally-cli>
  DEPENDS hwtally-cli ${prose})
