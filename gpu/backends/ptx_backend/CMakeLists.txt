tile_verify_library(ptx_backend SOURCES ptx_backend.cpp simulate.cpp
  PUBLIC tile_verify_backends PRIVATE tile_verify_simulator)

if(CUDAToolkit_FOUND AND TILE_VERIFY_TESTS)
  tile_verify_tests(ptx_backend SOURCES
    tests/ptx_backend_test.cpp $<$<BOOL:${TILE_VERIFY_DEVICE_CODE}>:tests/tuned_kernels_test.cpp>
    LINK tile_verify_ptx_backend tile_verify_kernels tile_verify_files tile_verify_expect)
  set_tests_properties(ptx_backend PROPERTIES ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)
endif()
