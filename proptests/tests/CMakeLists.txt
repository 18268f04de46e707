if(TARGET tile_verify_host)
  tile_verify_tests(properties
    SOURCES gpu_test.cpp laws_test.cpp
    LINK tile_verify_adapters tile_verify_default_cases tile_verify_formats tile_verify_host tile_verify_model rapidcheck)
endif()

if(TILE_VERIFY_TESTS AND TILE_VERIFY_DEVICE_CODE AND TARGET tile_verify_host)
  tile_verify_tests(constant_plans SOURCES constant_plans_test.cpp
    LINK tile_verify_expect tile_verify_generator tile_verify_kernels tile_verify_ptx_backend tile_verify_report)
  add_test(NAME bulk_on_ptx COMMAND tile-verify check --bulk --backend ptx --cases 100)
  set_tests_properties(constant_plans PROPERTIES ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)
endif()
