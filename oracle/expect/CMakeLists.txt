find_package(hwy REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

tile_verify_library(expect
  SOURCES
    allowance.cpp judged_cells.cpp compare.cpp compared_output.cpp contract.cpp expected.cpp judge.cpp
    vector/conversion.cpp vector/decoder.cpp vector/destination.cpp vector/fetch.cpp vector/kernels.cpp
    vector/layout.cpp vector/program.cpp vector/shuffles.cpp vector/source.cpp vector/tile.cpp vector/window.cpp
    vector/writer.cpp
  PUBLIC tile_verify_model
  PRIVATE fmt::fmt hwy::hwy OpenMP::OpenMP_CXX)
# Highway includes it again for each SIMD target.
set_source_files_properties(vector/kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

tile_verify_tests(vector
  SOURCES vector/tests/kernels_test.cpp vector/tests/plan_test.cpp vector/tests/support.cpp vector/tests/writer_test.cpp
  LINK tile_verify_expect tile_verify_formats tile_verify_generator hwy::hwy OpenMP::OpenMP_CXX)

add_subdirectory(tests)
