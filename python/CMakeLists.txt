# The Python package. pip builds it through pyproject.toml. In any other build it is staged, ready for PYTHONPATH.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
if(NOT TARGET tile_verify_runtime)
  message(FATAL_ERROR "The Python package needs all that `tile-verify run` needs")
endif()

set(staged ${CMAKE_CURRENT_BINARY_DIR}/tile_verify)
nanobind_add_module(tile_verify_python NB_SUPPRESS_WARNINGS
  native/arrays.cpp native/campaigns.cpp native/cases.cpp native/device.cpp native/families.cpp
  native/findings.cpp native/module.cpp native/origins.cpp)
tile_verify_compile_options(tile_verify_python)
target_compile_definitions(tile_verify_python PRIVATE TILE_VERIFY_VERSION="${PROJECT_VERSION}")
target_compile_options(tile_verify_python PRIVATE -O0)  # It only passes arguments on.
target_include_directories(tile_verify_python SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(tile_verify_python PRIVATE tile_verify_runtime tile_verify_runtime_headers tile_verify_programs
  tile_verify_subjects tile_verify_draw tile_verify_host tile_verify_ptx_backend fmt::fmt)
set_target_properties(tile_verify_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY $<1:${staged}>
  INSTALL_RPATH $ORIGIN/${TILE_VERIFY_RUNTIME_DESTINATION})
add_dependencies(tile_verify_python tile_verify_runtime_libraries)

if(SKBUILD)
  get_property(runtime_libraries GLOBAL PROPERTY TILE_VERIFY_RUNTIME_LIBRARIES)
  install(TARGETS tile_verify_python DESTINATION . COMPONENT wheel)
  install(TARGETS tile-verify DESTINATION bin COMPONENT wheel)
  install(TARGETS ${runtime_libraries} DESTINATION ${TILE_VERIFY_RUNTIME_DESTINATION} COMPONENT wheel)
else()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tile_verify tile_verify/*.py)
  file(MAKE_DIRECTORY ${staged}/_gpu ${staged}/bin ${staged}/lib)
  foreach(source ${sources})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tile_verify/${source} ${staged}/${source} SYMBOLIC)
  endforeach()
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/tile-verify ${staged}/bin/tile-verify SYMBOLIC)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/runtime ${staged}/lib/tile-verify SYMBOLIC)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/tile_verify.dist-info/METADATA "Name: tile-verify\nVersion: ${PROJECT_VERSION}\n")
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/tile_verify.dist-info/entry_points.txt "[pytest11]\ntile_verify = tile_verify.pytest_plugin\n")
endif()
