# tile_verify_example_test(NAME CASES N MACRO FINDS...): NAME.json passes N cases. With each -DMACRO it fails within 100, its
# report matches FINDS, and its saved failure replays.
function(tile_verify_example_test name _ cases)
  if(NOT TILE_VERIFY_TESTS)
    return()
  endif()
  set(defects ${ARGN})
  while(defects)
    list(POP_FRONT defects macro finds)
    add_test(NAME example_${name}/${macro} COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:tile-verify>
      -DFAMILY=${CMAKE_CURRENT_SOURCE_DIR}/${name}.json -DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/${name}-${macro}
      -DCASES=${cases} -DMACRO=${macro} -DFINDS=${finds} -P ${PROJECT_SOURCE_DIR}/proptests/families/tests/check_kernel.cmake)
    set_tests_properties(example_${name}/${macro} PROPERTIES ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)
  endwhile()
endfunction()
