# LD_LIBRARY_PATH=BUILD/stand-in puts it in the driver's place.
add_library(tile_verify_stand_in MODULE stand_in.cpp)
tile_verify_compile_options(tile_verify_stand_in)
target_include_directories(tile_verify_stand_in SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(tile_verify_stand_in PRIVATE tile_verify_runtime_headers ${CMAKE_DL_LIBS})
target_compile_definitions(tile_verify_stand_in PRIVATE SIMULATED_DRIVER="$<TARGET_FILE:tile_verify_driver>")
add_dependencies(tile_verify_stand_in tile_verify_driver)
set_target_properties(tile_verify_stand_in PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in)

tile_verify_tests(cuda_backend SOURCES support.cpp cuda_backend_test.cpp gpu_test.cpp process_test.cpp
  LINK tile_verify_cuda_backend tile_verify_cuda_driver tile_verify_files tile_verify_expect tile_verify_generator)
add_dependencies(cuda_backend_tests tile_verify_stand_in)
target_include_directories(cuda_backend_tests PRIVATE ..)
set_tests_properties(cuda_backend PROPERTIES ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)
find_file(TILE_VERIFY_DRIVER_STUB libcuda.so PATHS ${CUDAToolkit_LIBRARY_DIR}/stubs NO_DEFAULT_PATH)
target_compile_definitions(cuda_backend_tests PRIVATE HAVE_DEVICE_CODE=$<BOOL:${TILE_VERIFY_DEVICE_CODE}>
  $<$<BOOL:${TILE_VERIFY_DRIVER_STUB}>:DRIVER_STUB="${TILE_VERIFY_DRIVER_STUB}">)

# scripts/gpu-check runs it on a card.
add_executable(gpu_instructions on_device/card_record.cpp on_device/instructions.cpp)
tile_verify_compile_options(gpu_instructions)
target_include_directories(gpu_instructions PRIVATE ..)
target_link_libraries(gpu_instructions PRIVATE tile_verify_cuda_backend tile_verify_ptx_snippets fmt::fmt)
file(GLOB records CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/data/vectors/*.card)
foreach(record ${records})
  cmake_path(GET record STEM card)
  add_test(NAME card_${card} COMMAND gpu_instructions ${record})
endforeach()
