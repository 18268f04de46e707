if(NOT CUDAToolkit_FOUND)
  return()
endif()

if(TILE_VERIFY_DEVICE_CODE)
  include(DeviceCode.cmake)
else()
  set(ptx_source no_ptx.cpp)
endif()

tile_verify_library(kernels SOURCES built_in_launch.cpp lower.cpp tuned_cases.cpp ${ptx_source}
  PUBLIC tile_verify_workload tile_verify_device PRIVATE fmt::fmt)
# scripts/mutants recompiles single files of it.
set_target_properties(tile_verify_kernels PROPERTIES UNITY_BUILD OFF)

tile_verify_tests(kernels
  SOURCES tests/built_in_launch_test.cpp $<$<BOOL:${TILE_VERIFY_DEVICE_CODE}>:tests/compiled_kernels_test.cpp>
  LINK tile_verify_kernels tile_verify_files tile_verify_model)
if(TILE_VERIFY_TESTS AND TILE_VERIFY_DEVICE_CODE)
  add_dependencies(kernels_tests tile_verify_cubins)
endif()
