set(folder ${CMAKE_CURRENT_BINARY_DIR}/bin)
file(MAKE_DIRECTORY ${folder})

# A program as a user builds one. Only the driver, which a toolkit need not have, is linked from ours.
function(cuda_program name source)
  cmake_path(ABSOLUTE_PATH source)
  add_custom_command(OUTPUT ${folder}/${name} DEPENDS ${source} DEPFILE ${folder}/${name}.d VERBATIM COMMAND_EXPAND_LISTS
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -g -lineinfo -w -MD -MF ${folder}/${name}.d ${source} -o ${folder}/${name} ${ARGN})
  set(programs ${programs} ${folder}/${name} PARENT_SCOPE)
endfunction()

set(ptx -gencode arch=compute_80,code=compute_80)
if(TARGET CUDA::cublas AND TARGET CUDA::nvrtc)
  set(libraries -DHAVE_LIBRARIES -lcublas -lnvrtc -Xlinker -rpath=${CUDAToolkit_LIBRARY_DIR})
endif()
cuda_program(scenarios scenarios/main.cu -cudart shared ${ptx} -gencode arch=compute_90a,code=compute_90a ${libraries}
  -L$<TARGET_FILE_DIR:tile_verify_driver> -l:libcuda.so.1)
cuda_program(per_thread scenarios/threads.cu -cudart shared -arch=sm_80 -rdc=true --default-stream per-thread)
set(example ${PROJECT_SOURCE_DIR}/examples/programs/softmax.cu)
cuda_program(softmax ${example} -cudart shared ${ptx})
cuda_program(softmax_fixed ${example} -cudart shared ${ptx} -DFIXED -Xfatbin -compress-mode=speed)
cuda_program(softmax_static ${example} ${ptx})
add_custom_target(run_test_programs DEPENDS ${programs})
add_dependencies(run_test_programs tile_verify_driver)

find_package(nlohmann_json REQUIRED)
tile_verify_tests(run SOURCES run_test.cpp LINK tile_verify_support nlohmann_json::nlohmann_json fmt::fmt)
add_dependencies(run_tests run_test_programs tile-verify)
target_compile_definitions(run_tests PRIVATE PROGRAMS="${folder}" $<$<BOOL:${libraries}>:HAVE_LIBRARIES>)
