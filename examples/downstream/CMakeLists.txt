# A project of someone else's that tests its kernels with tile-verify. scripts/test-package builds it out of tree.
cmake_minimum_required(VERSION 3.25)
project(Downstream LANGUAGES CXX)
enable_testing()

set(TILE_VERIFY_GIT "" CACHE STRING "A git URL to build tile-verify from, in place of the installed package")
if(TILE_VERIFY_GIT)
  include(FetchContent)
  FetchContent_Declare(TileVerify GIT_REPOSITORY ${TILE_VERIFY_GIT} GIT_TAG HEAD)
  FetchContent_MakeAvailable(TileVerify)
else()
  find_package(TileVerify 0.1 REQUIRED)
endif()

find_package(Catch2 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(GTest REQUIRED)
message(STATUS "Catch2 ${Catch2_VERSION}, Eigen ${Eigen3_VERSION}")

add_executable(with_catch first_test.cpp)
target_link_libraries(with_catch TileVerify::testing)
if(Catch2_VERSION VERSION_LESS 3)
  target_compile_definitions(with_catch PRIVATE CATCH_CONFIG_MAIN)
  target_link_libraries(with_catch Catch2::Catch2)
else()
  target_link_libraries(with_catch Catch2::Catch2WithMain)
endif()
add_test(NAME catch COMMAND with_catch)

add_executable(with_gtest gtest_test.cpp)
target_link_libraries(with_gtest TileVerify::testing TileVerify::ptx GTest::gtest_main)
add_test(NAME gtest COMMAND with_gtest)

add_executable(oracle_alone oracle_alone.cpp)
target_link_libraries(oracle_alone TileVerify::oracle Eigen3::Eigen)
add_test(NAME oracle COMMAND oracle_alone)

tile_verify_add_test(case_file q4_0.json --backend host)

# One test of a real launcher, linked twice: with the simulated GPU, and with NVIDIA's runtime.
if(TARGET TileVerify::runtime)
  set(CMAKE_CUDA_ARCHITECTURES 80-virtual)
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  add_library(launcher_test OBJECT launcher_test.cpp my_launcher.cu)
  target_link_libraries(launcher_test TileVerify::on_device)

  add_executable(simulated)
  target_link_libraries(simulated launcher_test TileVerify::runtime)
  add_test(NAME simulated COMMAND simulated)

  add_executable(for_a_gpu)
  target_link_libraries(for_a_gpu launcher_test CUDA::cudart)
  tile_verify_add_test(under_run --gpu sm_90 COMMAND for_a_gpu)
endif()
