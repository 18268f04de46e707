tile_verify_library(families
  SOURCES
    expression.cpp functions.cpp variables.cpp picks.cpp scope.cpp template.cpp drawing.cpp member_shrinker.cpp family.cpp
    canvas.cpp data_codes.cpp data_role.cpp index_roles.cpp live_runs.cpp roles.cpp starter.cpp other_files.cpp
    starter_arguments.cpp
  PUBLIC tile_verify_campaign tile_verify_files
  PRIVATE tile_verify_generator tile_verify_model fmt::fmt)

tile_verify_tests(families
  SOURCES tests/expression_test.cpp tests/family_test.cpp tests/roles_test.cpp
  LINK tile_verify_families tile_verify_model)

function(tile_verify_defect_test kernel finds)
  add_test(NAME family_finds_${kernel} COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:tile-verify>
    -DFAMILY=${CMAKE_CURRENT_SOURCE_DIR}/tests/kernels/${kernel}.json -DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/${kernel}
    -DFINDS=${finds} -P ${CMAKE_CURRENT_SOURCE_DIR}/tests/check_kernel.cmake)
  set_tests_properties(family_finds_${kernel} PROPERTIES ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)
endfunction()

if(TILE_VERIFY_TESTS AND CUDAToolkit_FOUND)
  tile_verify_defect_test(codebook_dequant "shared memory race")
  tile_verify_defect_test(int8_blockwise "n=1, blocks=1.*stray write")
  tile_verify_defect_test(kv_gather_fp8 "batch=1, max_len=9, page_size=8,.*s=8")
  tile_verify_defect_test(large_pool_copy "pool byte 4,294,967,296")
  tile_verify_defect_test(mxfp4_dequant "with +k=32.*expected")
  tile_verify_defect_test(page_stream "len=1,.*stray read")
  tile_verify_defect_test(q4_0_dequant "with +k=32.*expected")
endif()
