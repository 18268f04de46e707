tile_verify_library(allow
  SOURCES allow_list.cpp allow_file.cpp
  PUBLIC tile_verify_files
  PRIVATE tile_verify_expect fmt::fmt)

tile_verify_tests(allow SOURCES tests/allow_list_test.cpp LINK tile_verify_allow tile_verify_expect)
