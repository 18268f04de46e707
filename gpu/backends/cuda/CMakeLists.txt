if(NOT CUDAToolkit_FOUND)
  return()
endif()

find_package(Threads REQUIRED)

# Only the worker and the benchmark load the driver. Nothing links against it.
tile_verify_library(cuda_driver SOURCES worker/driver.cpp PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(tile_verify_cuda_driver SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})

add_executable(tile_verify_cuda_worker channel.cpp worker/main.cpp worker/workspace.cpp)
tile_verify_compile_options(tile_verify_cuda_worker)
target_link_libraries(tile_verify_cuda_worker PRIVATE tile_verify_cuda_driver tile_verify_support Threads::Threads)
set(worker_file ${CMAKE_CURRENT_BINARY_DIR}/tile-verify-cuda-worker)
set_target_properties(tile_verify_cuda_worker PROPERTIES
  OUTPUT_NAME tile-verify-cuda-worker RUNTIME_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)

tile_verify_library(cuda_backend
  SOURCES channel.cpp cuda_backend.cpp gpu.cpp layout.cpp options.cpp process.cpp session.cpp sparse.cpp
    worker_program.cpp
  PUBLIC tile_verify_ptx_backend PRIVATE fmt::fmt)
add_dependencies(tile_verify_cuda_backend tile_verify_cuda_worker)
set_source_files_properties(worker_program.cpp PROPERTIES
  COMPILE_DEFINITIONS "WORKER_FILE=\"${worker_file}\"" OBJECT_DEPENDS ${worker_file} SKIP_UNITY_BUILD_INCLUSION ON)

if(TILE_VERIFY_TESTS)
  add_subdirectory(tests)
endif()
