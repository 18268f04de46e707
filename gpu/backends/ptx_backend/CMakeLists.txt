tile_verify_library(ptx_backend SOURCES case_launch.cpp case_runner.cpp ptx_backend.cpp
  PUBLIC tile_verify_case PRIVATE tile_verify_compile tile_verify_simulator)
if(TARGET tile_verify_kernels)
  target_sources(tile_verify_ptx_backend PRIVATE built_in.cpp)
  target_link_libraries(tile_verify_ptx_backend PRIVATE tile_verify_kernels)
else()
  target_sources(tile_verify_ptx_backend PRIVATE no_built_in.cpp)
endif()

if(CUDAToolkit_FOUND AND TILE_VERIFY_TESTS)
  tile_verify_tests(ptx_backend SOURCES tests/ptx_backend_test.cpp LINK tile_verify_ptx_backend tile_verify_files tile_verify_expect)
  set_tests_properties(ptx_backend PROPERTIES ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)
endif()
