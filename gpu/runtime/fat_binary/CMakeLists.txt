tile_verify_library(fat_binary SOURCES fat_binary.cpp PUBLIC tile_verify_case PRIVATE PkgConfig::TileVerifyCompression fmt::fmt)

tile_verify_tests(fat_binary SOURCES tests/fat_binary_test.cpp LINK tile_verify_fat_binary)
