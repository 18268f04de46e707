tile_verify_library(ptx SOURCES declaration.cpp entry.cpp lexer.cpp module.cpp type.cpp
  PUBLIC tile_verify_case tile_verify_support PRIVATE fmt::fmt)
