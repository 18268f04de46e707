tile_verify_library(subjects
  SOURCES open.cpp
  PUBLIC tile_verify_probes tile_verify_quantizers
  PRIVATE fmt::fmt)
