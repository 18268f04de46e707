if(NOT TILE_VERIFY_TESTS OR NOT CUDAToolkit_FOUND)
  return()
endif()

foreach(example dequant_awq dequant_q4_k gather_fp8 scatter_by_slot)
  add_test(NAME example_${example}
    COMMAND tile-verify check ${CMAKE_CURRENT_SOURCE_DIR}/${example}.json --backend ptx --cases 1000)
  set_tests_properties(example_${example} PROPERTIES ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)
endforeach()

add_test(NAME example_write_kv_cache COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:tile-verify>
  -DFAMILY=${CMAKE_CURRENT_SOURCE_DIR}/write_kv_cache.json -DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/write_kv_cache
  "-DFINDS=pages=8388608.*key_cache.t=.*unwritten.*outside the layout.*offset wrapped in 32 bits"
  -P ${PROJECT_SOURCE_DIR}/proptests/families/tests/check_kernel.cmake)
set_tests_properties(example_write_kv_cache PROPERTIES ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)

add_test(NAME tutorial COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/follow_tutorial.sh
  ${PROJECT_SOURCE_DIR}/docs/tutorial.md $<TARGET_FILE_DIR:tile-verify>)
set_tests_properties(tutorial PROPERTIES ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)
