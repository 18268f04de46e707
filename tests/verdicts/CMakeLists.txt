# Kernels, right and wrong, each with the verdict that it must get.
if(NOT TILE_VERIFY_TESTS)
  return()
endif()

foreach(folder device hopper programs workloads)
  set(table ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/expected.tsv)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
  file(READ ${table} rows)
  string(REGEX MATCHALL "\n[^\t\n]+" files "${rows}")
  list(TRANSFORM files STRIP)
  list(REMOVE_DUPLICATES files)
  foreach(file ${files})
    add_test(NAME verdict_${folder}/${file}
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE:tile-verify> ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${file})
    set_tests_properties(verdict_${folder}/${file} PROPERTIES ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)
  endforeach()
endforeach()
