tile_verify_tests(judge SOURCES compared_output_test.cpp judge_test.cpp
  LINK tile_verify_expect tile_verify_builder tile_verify_generator)

find_package(Eigen3 REQUIRED NO_MODULE)
if(TILE_VERIFY_TESTS AND CUDAToolkit_FOUND)
  # Minutes of work, so `scripts/test --deep` runs it and CTest only samples it.
  add_executable(every_f32 every_f32.cpp)
  tile_verify_compile_options(every_f32)
  target_link_libraries(every_f32 PRIVATE tile_verify_expect tile_verify_device Eigen3::Eigen fmt::fmt OpenMP::OpenMP_CXX)
  add_test(NAME some_f32 COMMAND every_f32 --sample)
endif()
