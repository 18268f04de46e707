tile_verify_library(simulator
  SOURCES
    decode/builder.cpp decode/registers.cpp decode/instruction.cpp decode/scopes.cpp decode/body.cpp
    decode/calls.cpp instructions/video.cpp
    decode/variables.cpp
    instructions/tensor/sums.cpp instructions/tensor/fragments.cpp instructions/tensor/product.cpp
    instructions/tensor/mma.cpp instructions/tensor/wmma.cpp instructions/tensor/descriptor.cpp
    instructions/tensor/wgmma.cpp instructions/tensor/tcgen05.cpp instructions/tensor/resident_product.cpp
    instructions/async/operands.cpp instructions/async/mbarrier.cpp instructions/async/cluster.cpp
    instructions/async/tensor_map.cpp instructions/async/transfer.cpp instructions/async/bulk.cpp
    instructions/special_registers.cpp instructions/print.cpp
    machine/async/mbarrier.cpp machine/async/accumulators.cpp machine/async/proxy.cpp machine/async/tensor_memory.cpp
    machine/cluster.cpp
    instructions/families.cpp instructions/integer.cpp instructions/bits.cpp instructions/float.cpp
    instructions/compare.cpp instructions/convert.cpp instructions/memory.cpp instructions/atomic.cpp
    instructions/async_copy.cpp instructions/exchange.cpp instructions/matrix.cpp instructions/system.cpp
    instructions/fence.cpp
    order/knowledge.cpp order/views.cpp order/history.cpp
    memory/streams.cpp memory/page.cpp memory/address_space.cpp memory/transfers.cpp
    machine/findings.cpp machine/suspects.cpp machine/races.cpp machine/global_memory.cpp machine/shared_memory.cpp
    machine/local_memory.cpp machine/access.cpp machine/taint.cpp machine/warp.cpp machine/collectives.cpp
    machine/block.cpp machine/barriers.cpp machine/grid.cpp machine/machine.cpp
    trace/tracer.cpp trace/steps.cpp trace/provenance.cpp
    gpu.cpp notes.cpp launch.cpp simulator.cpp launch_ptx.cpp
  PUBLIC tile_verify_ptx tile_verify_provenance
  PRIVATE fmt::fmt)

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
      tests/simulator_test.cpp tests/provenance_test.cpp
    LINK tile_verify_simulator)
endif()
