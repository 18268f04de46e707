tile_verify_example_test(split_kv CASES 40 DEFECT "uninitialized read.*workspace")
