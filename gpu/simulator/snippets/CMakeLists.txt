tile_verify_library(ptx_snippets SOURCES snippet.cpp integer.cpp bits.cpp float.cpp convert.cpp sums.cpp warp.cpp video.cpp
  PUBLIC tile_verify_simulator PRIVATE CUDA::toolkit fmt::fmt)
# The references change the rounding mode, and are quicker to run than to optimise.
target_compile_options(tile_verify_ptx_snippets PRIVATE -O0 -frounding-math)
