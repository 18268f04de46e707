tile_verify_library(draw
  SOURCES byte_panel.cpp cell_panel.cpp draw.cpp grid.cpp html.cpp page_panel.cpp sheet.cpp tile_panel.cpp visits.cpp
    wrong_cells.cpp
  PUBLIC tile_verify_diagnose
  PRIVATE tile_verify_report fmt::fmt)

tile_verify_tests(draw SOURCES tests/draw_test.cpp LINK tile_verify_draw tile_verify_files tile_verify_generator)
