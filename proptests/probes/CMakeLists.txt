tile_verify_library(probes
  SOURCES
    alphabet.cpp painter.cpp attention_probes.cpp score_probes.cpp matmul_probes.cpp routes.cpp filling.cpp
    read_consumer.cpp read_operation.cpp write_consumer.cpp
    consumer_family.cpp consumers.cpp examine.cpp check_consumer.cpp
  PUBLIC tile_verify_consumers tile_verify_campaign tile_verify_families
  PRIVATE tile_verify_encoding fmt::fmt)

if(TILE_VERIFY_TESTS)
  # A library, so that they are optimised.
  tile_verify_library(cpu_consumers SOURCES tests/cpu_kernels.cpp PUBLIC tile_verify_probes)
endif()
tile_verify_tests(probes SOURCES tests/probes_test.cpp tests/operations_test.cpp LINK tile_verify_cpu_consumers)
