tile_verify_fuzzer(ptx SOURCES ptx_fuzzer.cpp LINK tile_verify_simulator)
