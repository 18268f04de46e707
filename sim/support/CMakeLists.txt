find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

tile_verify_library(support SOURCES atomic_file.cpp escape.cpp filesystem.cpp hash.cpp process.cpp spelling.cpp text.cpp
  PUBLIC tile_verify_case PRIVATE fmt::fmt)
target_include_directories(tile_verify_support SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
set_source_files_properties(hash.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

tile_verify_tests(support SOURCES tests/atomic_file_test.cpp tests/process_test.cpp tests/text_test.cpp
  LINK tile_verify_support)
