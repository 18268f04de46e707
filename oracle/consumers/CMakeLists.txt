find_package(Eigen3 REQUIRED NO_MODULE)

tile_verify_library(consumers
  SOURCES blame.cpp blame_attention.cpp blame_matmul.cpp blame_routing.cpp facts.cpp inputs.cpp judge.cpp queries.cpp terms.cpp
          validate.cpp attention.cpp products.cpp routing.cpp softmax.cpp
  PUBLIC tile_verify_diagnose
  PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> fmt::fmt)
# A campaign has the cores already.
target_compile_definitions(tile_verify_consumers PRIVATE EIGEN_DONT_PARALLELIZE)
# At -O2, GCC vectorises no loop whose length it does not know.
target_compile_options(tile_verify_consumers PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic -fno-trapping-math>)
# Two translation units, of which one includes Eigen.
set_target_properties(tile_verify_consumers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)

tile_verify_tests(consumers SOURCES tests/consumer_test.cpp LINK tile_verify_consumers tile_verify_builder)
