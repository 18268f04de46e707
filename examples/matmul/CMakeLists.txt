tile_verify_example_test(split_k_lock CASES 40 DEFECT "splits=2.*race")
