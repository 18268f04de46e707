tile_verify_library(compile SOURCES cache.cpp modules.cpp nvcc.cpp nvcc_inputs.cpp
  PUBLIC tile_verify_ptx PRIVATE fmt::fmt)
target_compile_definitions(tile_verify_compile PRIVATE "TILE_VERIFY_NVCC=\"${CUDAToolkit_NVCC_EXECUTABLE}\"")

if(TILE_VERIFY_TESTS AND CUDAToolkit_FOUND)
  tile_verify_tests(compile SOURCES tests/modules_test.cpp LINK tile_verify_compile tile_verify_simulator)
endif()
