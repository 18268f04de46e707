if(NOT CUDAToolkit_FOUND)
  return()
endif()

# It calls the CUDA runtime, and leaves the choice of one to the program.
tile_verify_library(on_device SOURCES gpu_memory.cpp on_device.cpp
  PUBLIC tile_verify_library PRIVATE tile_verify_journal tile_verify_workload fmt::fmt ${CMAKE_DL_LIBS})
target_include_directories(tile_verify_on_device SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

if(NOT TILE_VERIFY_TESTS)
  return()
endif()
add_custom_command(OUTPUT launchers.o DEPENDS tests/launchers.cu VERBATIM
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -c -lineinfo -gencode arch=compute_80,code=compute_80 -Xcompiler -fPIC
    ${CMAKE_CURRENT_SOURCE_DIR}/tests/launchers.cu -o launchers.o)
tile_verify_tests(on_device SOURCES tests/on_device_test.cpp ${CMAKE_CURRENT_BINARY_DIR}/launchers.o
  LINK TileVerify::runtime tile_verify_journal)
