# Compiles each built-in kernel to a PTX module of its own, embeds those, and assembles them for sm_80 and sm_90.
# Sets ptx_source, and leaves NAME.TARGET.ptx and ptxas's report NAME.ARCH.txt in the build folder.
set(kernel_ids Read32 Read64 Staged32 Staged64 Bulk64 PagedFp8 PagedFp8Unpinned Int4 Nvfp4)
set(kernel_names read_32 read_64 staged_32 staged_64 bulk_64 paged_fp8 paged_fp8_unpinned int4 nvfp4)
# These read e4m3, which one instruction converts from sm_89 on, so they have a second module.
set(fp8_kernels paged_fp8 paged_fp8_unpinned nvfp4)

foreach(id name IN ZIP_LISTS kernel_ids kernel_names)
  set(entry tile_verify_${name})
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  set(numbers 80 90)
  if(id STREQUAL Bulk64)
    set(numbers 90)
  endif()
  list(GET numbers 0 oldest)
  foreach(number ${numbers})
    set(arch sm_${number})
    if(number EQUAL oldest OR name IN_LIST fp8_kernels)
      set(module ${stem}.${arch}.ptx)
      add_custom_command(OUTPUT ${module}
        COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -arch=${arch} -lineinfo --ptx -DKERNEL=${id} -DENTRY=${entry}
          -I${CMAKE_CURRENT_SOURCE_DIR}/api -I${PROJECT_SOURCE_DIR}/gpu/device/include -MD -MF ${module}.d
          "$<$<BOOL:${TILE_VERIFY_WERROR}>:--Werror=all-warnings>" ${CMAKE_CURRENT_SOURCE_DIR}/entry.cu -o ${module}
        DEPENDS entry.cu DEPFILE ${module}.d COMMENT "Compiling the kernel ${name} to PTX for ${arch}"
        COMMAND_EXPAND_LISTS VERBATIM)
      list(APPEND modules ${module})
      set(symbol ${entry}_${arch})
      string(APPEND embedded "EMBED(${symbol}, \"${module}\")\n")
      string(PREPEND lookups
        "  if (entry == \"${entry}\" && architecture >= ${number}) return {+${symbol}_ptx, +${symbol}_end};\n")
    endif()
    add_custom_command(OUTPUT ${stem}.${arch}.cubin ${stem}.${arch}.txt
      COMMAND ${CMAKE_COMMAND} -DNVCC=${CUDAToolkit_NVCC_EXECUTABLE} -DMODULE=${module} -DSTEM=${stem} -DARCH=${arch}
        -P ${CMAKE_CURRENT_SOURCE_DIR}/Assemble.cmake
      DEPENDS ${module} Assemble.cmake COMMENT "Assembling the kernel ${name} for ${arch}" VERBATIM)
    list(APPEND cubins ${stem}.${arch}.cubin)
  endforeach()
endforeach()

set(ptx_source ${CMAKE_CURRENT_BINARY_DIR}/embedded_ptx.cpp)
configure_file(embedded_ptx.cpp.in ${ptx_source} @ONLY)
set_source_files_properties(${ptx_source} PROPERTIES OBJECT_DEPENDS "${modules}" SKIP_UNITY_BUILD_INCLUSION ON)

# One target owns the PTX, so that two never run nvcc on the same file at once.
add_custom_target(tile_verify_ptx_modules DEPENDS ${modules})
add_custom_target(tile_verify_cubins ALL DEPENDS ${cubins})
add_dependencies(tile_verify_cubins tile_verify_ptx_modules)
cmake_language(DEFER CALL add_dependencies tile_verify_kernels tile_verify_ptx_modules)
