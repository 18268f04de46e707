tile_verify_example_test(mla_write_fp8 CASES 100 DEFECT "multiplies by the scale|another recipe")
tile_verify_example_test(mxfp4_quantize CASES 40 DEFECT "rows=33.*scale of out")
