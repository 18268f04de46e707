tile_verify_library(subjects
  SOURCES open.cpp starters.cpp
  PUBLIC tile_verify_probes tile_verify_quantizers
  PRIVATE fmt::fmt)

foreach(example attention/prefill attention/merge_states matmul/routed)
  set(file ${PROJECT_SOURCE_DIR}/examples/${example}.json)
  cmake_path(GET example FILENAME name)
  file(READ ${file} ${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()
configure_file(example_files.hpp.in example_files.hpp @ONLY)
target_include_directories(tile_verify_subjects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
