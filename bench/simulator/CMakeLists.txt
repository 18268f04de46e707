if(NOT TILE_VERIFY_BENCH)
  return()
endif()
find_package(CLI11 REQUIRED)

add_executable(simulator_bench simulator_bench.cpp)
tile_verify_compile_options(simulator_bench)
# Only the simulator is timed, and optimising CLI11 takes long.
target_compile_options(simulator_bench PRIVATE -O0)
target_link_libraries(simulator_bench PRIVATE tile_verify_simulator tile_verify_support CLI11::CLI11 fmt::fmt)
