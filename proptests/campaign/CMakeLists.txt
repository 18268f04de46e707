find_package(OpenMP REQUIRED COMPONENTS CXX)

tile_verify_library(campaign
  SOURCES backend_runner.cpp campaign.cpp coverage.cpp digest.cpp read_features.cpp reads.cpp saved_failure.cpp
          sources.cpp subject.cpp trials.cpp walk_features.cpp
  PUBLIC tile_verify_files tile_verify_generator tile_verify_report tile_verify_shrinker tile_verify_workload
  PRIVATE tile_verify_expect fmt::fmt OpenMP::OpenMP_CXX)

# Apart, because it alone needs the built-in kernels, and so CUDA's headers.
if(TARGET tile_verify_kernels)
  tile_verify_library(default_cases SOURCES default_cases.cpp PUBLIC tile_verify_generator PRIVATE tile_verify_kernels)
endif()

tile_verify_tests(campaign SOURCES tests/campaign_test.cpp LINK tile_verify_campaign)
