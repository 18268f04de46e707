tile_verify_example_test(split_kv CASES 40 DEFECT "uninitialized read.*workspace")
tile_verify_example_test(merge_states CASES 100 DEFECT "rows=1.*NaN.*sees no token")
tile_verify_example_test(prefill CASES 20
  TOP_LEFT "missing   v at b=0. s=1" FUTURE "from the future.*not masked" ONE_PAGE "from token 8 .* the page before")
