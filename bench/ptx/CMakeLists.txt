if(NOT TILE_VERIFY_BENCH OR NOT CUDAToolkit_FOUND)
  return()
endif()
find_package(benchmark REQUIRED)

add_executable(ptx_bench ptx_bench.cpp)
tile_verify_compile_options(ptx_bench)
target_link_libraries(ptx_bench PRIVATE
  tile_verify_ptx_backend tile_verify_simulator tile_verify_compile tile_verify_kernels tile_verify_files
  tile_verify_expect benchmark::benchmark)
