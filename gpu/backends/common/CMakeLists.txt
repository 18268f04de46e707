tile_verify_library(backends SOURCES case_backend.cpp entries.cpp PUBLIC tile_verify_compile tile_verify_workload)
if(TARGET tile_verify_kernels)
  target_sources(tile_verify_backends PRIVATE built_in.cpp)
  target_link_libraries(tile_verify_backends PRIVATE tile_verify_kernels)
else()
  target_sources(tile_verify_backends PRIVATE no_built_in.cpp)
endif()

tile_verify_tests(backends SOURCES tests/entries_test.cpp LINK tile_verify_backends)
