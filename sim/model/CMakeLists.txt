tile_verify_library(model
  SOURCES decode.cpp floats.cpp geometry.cpp launch.cpp output.cpp paging.cpp serves.cpp steps.cpp tensor.cpp text.cpp
          walk.cpp window.cpp
          refusals/addressing.cpp refusals/launches.cpp refusals/levels.cpp refusals/output.cpp refusals/read.cpp
          refusals/tensors.cpp refusals/validate.cpp
  PUBLIC tile_verify_case tile_verify_support
  PRIVATE fmt::fmt)

tile_verify_tests(model
  SOURCES tests/floats_test.cpp tests/geometry_test.cpp tests/paging_test.cpp tests/refusals_test.cpp tests/walk_test.cpp
  LINK tile_verify_model tile_verify_files rapidcheck)
