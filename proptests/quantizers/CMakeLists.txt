tile_verify_library(quantizers
  SOURCES aim.cpp check_quantizer.cpp quantizers.cpp read_quantizer.cpp read_recipe.cpp write_quantizer.cpp
  PUBLIC tile_verify_encoding tile_verify_families
  PRIVATE fmt::fmt)

tile_verify_tests(quantizers SOURCES tests/quantizers_test.cpp tests/vectors_test.cpp LINK tile_verify_quantizers)
