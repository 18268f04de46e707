tile_verify_library(report
  SOURCES allowed.cpp json.cpp junit.cpp report.cpp terminal.cpp verdict.cpp
  PUBLIC tile_verify_allow tile_verify_diagnose tile_verify_support
  PRIVATE tile_verify_files tile_verify_model fmt::fmt)

tile_verify_tests(report SOURCES tests/report_test.cpp LINK tile_verify_report)
