tile_verify_library(workload SOURCES user_workload.cpp workload.cpp PUBLIC tile_verify_case)
tile_verify_tests(workload SOURCES tests/user_workload_test.cpp LINK tile_verify_workload)
