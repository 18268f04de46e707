tile_verify_library(formats
  SOURCES format_use.cpp formats.cpp gguf_formats.cpp gguf_grid_formats.cpp layouts.cpp planar_formats.cpp pool.cpp
  PUBLIC tile_verify_case tile_verify_support
  PRIVATE fmt::fmt)
