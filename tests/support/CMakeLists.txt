find_package(Catch2 2 REQUIRED)
find_package(rapidcheck REQUIRED)

tile_verify_library(test_support SOURCES main.cpp files.cpp PUBLIC Catch2::Catch2 fmt::fmt tile_verify_support)
target_compile_options(tile_verify_test_support PRIVATE -O0)
target_compile_definitions(tile_verify_test_support PUBLIC CATCH_CONFIG_FAST_COMPILE)
set_source_files_properties(files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS
  "SOURCE_ROOT=\"${PROJECT_SOURCE_DIR}\";BUILD_ROOT=\"${PROJECT_BINARY_DIR}\"")
