# Four translation units, so that no core waits long for one. What an access passes through is inlined within `machine`.
set(launching
  decode/body.cpp decode/builder.cpp decode/calls.cpp decode/instruction.cpp decode/registers.cpp decode/scopes.cpp
  decode/variables.cpp trace/dead_ends.cpp trace/guards.cpp trace/lines_behind.cpp trace/provenance.cpp
  trace/steps.cpp trace/tracer.cpp trace/walk.cpp
  gpu.cpp launch.cpp launch_ptx.cpp notes.cpp simulator.cpp team.cpp)
set(arithmetic bits.cpp compare.cpp convert.cpp families.cpp float.cpp integer.cpp print.cpp special_registers.cpp
  system.cpp video.cpp)
set(accelerators
  async/bulk.cpp async/cluster.cpp async/mbarrier.cpp async/operands.cpp async/tensor_map.cpp async/transfer.cpp
  tensor/descriptor.cpp tensor/fragments.cpp tensor/mma.cpp tensor/product.cpp tensor/resident_product.cpp
  tensor/sums.cpp tensor/tcgen05.cpp tensor/wgmma.cpp tensor/wmma.cpp)
set(machine
  instructions/async_copy.cpp instructions/atomic.cpp instructions/exchange.cpp instructions/fence.cpp
  instructions/matrix.cpp instructions/memory.cpp
  machine/async/accumulators.cpp machine/async/mbarrier.cpp machine/async/proxy.cpp machine/async/tensor_memory.cpp
  machine/access.cpp machine/barriers.cpp machine/block.cpp machine/cluster.cpp machine/collectives.cpp
  machine/findings.cpp machine/global_memory.cpp machine/grid.cpp machine/local_memory.cpp machine/machine.cpp
  machine/races.cpp machine/shared_memory.cpp machine/suspects.cpp machine/taint.cpp machine/warp.cpp
  memory/address_space.cpp memory/page.cpp memory/streams.cpp memory/transfers.cpp
  order/history.cpp order/knowledge.cpp order/views.cpp)
list(TRANSFORM arithmetic PREPEND instructions/)
list(TRANSFORM accelerators PREPEND instructions/)

find_package(Threads REQUIRED)
tile_verify_library(simulator
  SOURCES ${machine} ${arithmetic} ${accelerators} ${launching}
  PUBLIC tile_verify_ptx tile_verify_provenance
  PRIVATE fmt::fmt Threads::Threads)
set_target_properties(tile_verify_simulator PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(group launching arithmetic accelerators machine)
  set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()

if(TILE_VERIFY_TESTS AND CUDAToolkit_FOUND)
  add_subdirectory(snippets)
  tile_verify_tests(ptx_instructions SOURCES tests/instructions_test.cpp tests/snippets_test.cpp
    tests/folding_test.cpp
    LINK tile_verify_ptx_snippets tile_verify_compile)
  tile_verify_tests(ptx_programs SOURCES tests/calls_test.cpp tests/mma_test.cpp tests/wmma_test.cpp
    tests/debug_test.cpp tests/pipeline_test.cpp tests/mbarrier_test.cpp tests/bulk_test.cpp tests/wgmma_test.cpp
    tests/tcgen05_test.cpp
    LINK tile_verify_ptx_snippets tile_verify_compile)
endif()

if(TILE_VERIFY_TESTS)
  tile_verify_tests(simulator SOURCES tests/access_test.cpp tests/block_test.cpp tests/races_test.cpp tests/syntax_test.cpp
      tests/litmus_test.cpp tests/random_races_test.cpp tests/unwritten_test.cpp tests/progress_test.cpp
      tests/simulator_test.cpp tests/provenance_test.cpp tests/team_test.cpp
    LINK tile_verify_simulator)
endif()
