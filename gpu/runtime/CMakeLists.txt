add_subdirectory(journal)

if(NOT CUDAToolkit_FOUND)
  return()
endif()
find_package(Eigen3 QUIET NO_MODULE)
find_package(Threads REQUIRED)
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(TileVerifyCompression QUIET IMPORTED_TARGET GLOBAL libzstd liblz4)
endif()
# GCC brings it.
find_library(TILE_VERIFY_BACKTRACE backtrace HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
find_path(TILE_VERIFY_BACKTRACE_INCLUDE backtrace.h HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} PATH_SUFFIXES include)
if(CUDAToolkit_VERSION VERSION_LESS 12 OR NOT (Eigen3_FOUND AND TileVerifyCompression_FOUND AND TILE_VERIFY_BACKTRACE))
  # A project that uses only the rest need not install these.
  set(level WARNING)
  if(TILE_VERIFY_TESTS)
    set(level FATAL_ERROR)
  endif()
  message(${level} "`tile-verify run` needs CUDA 12 or later, Eigen, pkg-config, zstd, LZ4 and libbacktrace")
  return()
endif()

add_subdirectory(fat_binary)
include(Exports.cmake)

function(runtime_code target kind)
  add_library(${target} ${kind} ${ARGN})
  tile_verify_compile_options(${target})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(${target} PRIVATE tile_verify_runtime_headers)
endfunction()

# All of these lie in one folder, which no search path holds. `exports` is their version script.
function(runtime_library target file exports)
  runtime_code(${target} SHARED ${ARGN})
  write_if_changed(${file}.map "${exports}")
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${file}.map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script},-Bsymbolic,-z,nodelete,--as-needed)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} PREFIX "" SUFFIX "" LINK_DEPENDS ${script}
    LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/runtime>
    INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  set_property(GLOBAL APPEND PROPERTY TILE_VERIFY_RUNTIME_LIBRARIES ${target})
endfunction()

# One of NVIDIA's libraries: calls over the core.
function(runtime_front target file version)
  runtime_library(${target} ${file} "${version} { global: cu*; __cuda*; local: *; };" ${ARGN})
  target_link_libraries(${target} PRIVATE tile_verify_runtime ${CMAKE_DL_LIBS})
endfunction()

# The simulator is in the core alone, so the others take only its headers.
add_library(tile_verify_runtime_headers INTERFACE)
target_include_directories(tile_verify_runtime_headers INTERFACE core/api
  $<TARGET_PROPERTY:tile_verify_journal,INTERFACE_INCLUDE_DIRECTORIES>)

write_error_names(runtime_errors.inc "\n +(cuda(Success|Error[A-Za-z0-9]+)) += " driver_types.h)
runtime_library(tile_verify_runtime libtile_verify_runtime.so
  "{ global: _ZN11tile_verify7runtime*; _ZNK11tile_verify7runtime*; _ZN*11tile_verify9simulator9Simulator*; _ZN11tile_verify9simulator16tiled_tensor_map*; tile_verify_*; local: *; };"
  core/card.cpp core/case_memory.cpp core/device.cpp core/graphs.cpp core/host_frames.cpp core/launches.cpp core/mappings.cpp
  core/memory.cpp core/modules.cpp core/recorder.cpp core/status.cpp core/streams.cpp core/transfers.cpp)
target_link_libraries(tile_verify_runtime PRIVATE tile_verify_fat_binary tile_verify_journal fmt::fmt
  ${TILE_VERIFY_BACKTRACE} Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(tile_verify_runtime PRIVATE -idirafter${TILE_VERIFY_BACKTRACE_INCLUDE})

# `folder`'s calls, and once more those of them that have a twin.
function(runtime_calls folder plain ordered)
  list(TRANSFORM ordered PREPEND ordered/)
  list(TRANSFORM ordered PREPEND ${folder}/)
  list(TRANSFORM plain PREPEND ${folder}/)
  runtime_code(tile_verify_${folder}_calls OBJECT ${plain} ${ordered} ${folder}_unimplemented.cpp)
  runtime_code(tile_verify_${folder}_twins OBJECT ${ordered})
  target_compile_definitions(tile_verify_${folder}_twins PRIVATE CUDA_API_PER_THREAD_DEFAULT_STREAM)
  foreach(target tile_verify_${folder}_calls tile_verify_${folder}_twins)
    target_include_directories(${target} PRIVATE ${folder})
    target_compile_options(${target} PRIVATE -O0)  # They only pass arguments on.
  endforeach()
endfunction()

functions_in_headers(names cuda cuda_runtime_api.h)
# Those that CUDA 12 has, and CUDA 13's header no longer names.
foreach(name GraphAddDependencies_v2 GraphAddNode_v2 GraphGetEdges_v2 GraphNodeGetDependencies_v2 MemAdvise_v2
    GraphNodeGetDependentNodes_v2 GraphRemoveDependencies_v2 LaunchCooperativeKernelMultiDevice ThreadExit ThreadGetLimit
    ThreadSetLimit ThreadSynchronize ThreadGetCacheConfig ThreadSetCacheConfig)
  list(APPEND names cuda${name})
endforeach()
foreach(name MemPrefetchAsync_v2 SignalExternalSemaphoresAsync_v2 WaitExternalSemaphoresAsync_v2 StreamGetCaptureInfo_v3
    StreamUpdateCaptureDependencies_v2)
  list(APPEND names cuda${name} cuda${name}_ptsz)
endforeach()
write_unimplemented(cudart_unimplemented.cpp ${names} __cudaRegisterHostVar __cudaRegisterUnifiedTable __cudaGetProcAddress)
runtime_calls(cudart "allocations.cpp;device.cpp;errors.cpp;functions.cpp;handles.cpp" "copies.cpp;launches.cpp;streams.cpp")

write_error_names(driver_errors.inc "\n +(CUDA_(SUCCESS|ERROR_[A-Z0-9_]+)) += " cuda.h)
functions_in_headers(names cu cuda.h)
write_unimplemented(driver_unimplemented.cpp ${names})
runtime_calls(driver "allocations.cpp;contexts.cpp;handles.cpp;modules.cpp;start.cpp;tensor_maps.cpp" "copies.cpp;launches.cpp")
runtime_front(tile_verify_driver libcuda.so.1 "" $<TARGET_OBJECTS:tile_verify_driver_calls> $<TARGET_OBJECTS:tile_verify_driver_twins>)

functions_in_headers(names cublas cublas_api.h)
write_unimplemented(cublas_unimplemented.cpp ${names} cublasSetEnvironmentMode)  # cuSOLVER names it, and no header.
runtime_code(tile_verify_cublas_calls OBJECT cublas/calls.cpp cublas/gemm.cpp cublas_unimplemented.cpp)
target_link_libraries(tile_verify_cublas_calls PRIVATE Eigen3::Eigen)

set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/cudart_unimplemented.cpp ${CMAKE_CURRENT_BINARY_DIR}/driver_unimplemented.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/cublas_unimplemented.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)

foreach(major 12 13)
  runtime_front(tile_verify_cudart${major} libcudart.so.${major} libcudart.so.${major} cudart/versioned/versioned.cpp
    $<TARGET_OBJECTS:tile_verify_cudart_calls> $<TARGET_OBJECTS:tile_verify_cudart_twins>)
  target_compile_definitions(tile_verify_cudart${major} PRIVATE RUNTIME_MAJOR=${major})
  target_include_directories(tile_verify_cudart${major} PRIVATE cudart)
  runtime_front(tile_verify_cublas${major} libcublas.so.${major} libcublas.so.${major} $<TARGET_OBJECTS:tile_verify_cublas_calls>)
endforeach()

runtime_library(tile_verify_redirect libtile_verify_redirect.so "{ global: la_*; local: *; };" loader/redirect.cpp)

get_property(libraries GLOBAL PROPERTY TILE_VERIFY_RUNTIME_LIBRARIES)
add_custom_target(tile_verify_runtime_libraries DEPENDS ${libraries})
