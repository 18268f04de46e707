tile_verify_library(programs SOURCES program_files.cpp program_text.cpp run_program.cpp
  PUBLIC tile_verify_journal tile_verify_report tile_verify_support PRIVATE fmt::fmt)

if(TILE_VERIFY_TESTS AND TARGET tile_verify_runtime)
  add_subdirectory(tests)
endif()
