tile_verify_library(subjects
  SOURCES open.cpp
  PUBLIC tile_verify_probes
  PRIVATE fmt::fmt)
