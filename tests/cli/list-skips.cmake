# Prints each skipped case, with its reason, from the TAP files in the folder LOGS.

file(GLOB logs "${LOGS}/*.tap")
foreach(log IN LISTS logs)
  get_filename_component(name "${log}" NAME_WE)
  file(STRINGS "${log}" skips REGEX "^ok .* # skip")
  foreach(skip IN LISTS skips)
    string(REGEX REPLACE "^ok [0-9]+ (.*) # skip ?(.*)" "\\1 (\\2)" skip "${skip}")
    message("Skipped in cli/${name}: ${skip}")
  endforeach()
endforeach()
