tile_verify_library(case SOURCES buffer.cpp case.cpp default_levels.cpp names.cpp outputs.cpp result.cpp)
tile_verify_tests(case SOURCES tests/buffer_test.cpp LINK tile_verify_case)
