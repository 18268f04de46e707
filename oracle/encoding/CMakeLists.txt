tile_verify_library(encoding
  SOURCES codes.cpp recipe.cpp quantizer.cpp cells.cpp fields.cpp outputs.cpp alternatives.cpp diagnose.cpp
  PUBLIC tile_verify_diagnose
  PRIVATE fmt::fmt)
