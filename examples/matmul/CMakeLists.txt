tile_verify_example_test(split_k_lock CASES 40 DEFECT "splits=2.*race")
tile_verify_example_test(routed CASES 30
  ROW_OF_CHOICE "read row . of x" PADDING "stray" FIRST_WEIGHT "has the weight")
tile_verify_example_test(fp8_mma CASES 300 DEFECT "k=32.*missing   x at")
