find_package(CLI11 REQUIRED)

add_executable(tile-verify
  backends.cpp case_commands.cpp check_command.cpp check_results.cpp draw_command.cpp formats_command.cpp
  gen_command.cpp init_command.cpp jobs.cpp main.cpp outputs.cpp report_files.cpp run_command.cpp signals.cpp
  terminal.cpp walk_command.cpp)
tile_verify_compile_options(tile-verify)
target_compile_definitions(tile-verify PRIVATE TILE_VERIFY_VERSION="${PROJECT_VERSION}")
target_link_libraries(tile-verify PRIVATE
  tile_verify_campaign tile_verify_default_cases tile_verify_draw tile_verify_expect tile_verify_families tile_verify_subjects
  tile_verify_host tile_verify_ptx tile_verify_ptx_backend tile_verify_cuda_backend tile_verify_programs CLI11::CLI11 fmt::fmt)
cmake_path(RELATIVE_PATH TILE_VERIFY_RUNTIME_DESTINATION BASE_DIRECTORY ${CMAKE_INSTALL_BINDIR} OUTPUT_VARIABLE runtime)
target_compile_definitions(tile-verify PRIVATE TILE_VERIFY_INSTALLED_RUNTIME="${runtime}")
if(TARGET tile_verify_runtime_libraries)
  add_dependencies(tile-verify tile_verify_runtime_libraries)
endif()
set_target_properties(tile-verify PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Parsing arguments takes no time, and optimising CLI11 takes much.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)

tile_verify_tests(cli SOURCES tests/cli_test.cpp tests/facts_test.cpp tests/inputs_test.cpp tests/outputs_test.cpp
  LINK tile_verify_support)
