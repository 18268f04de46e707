# The three kinds of target in this project, so that each folder's CMakeLists.txt is a list of files.

function(tile_verify_compile_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  # Most files are shorter than the standard headers that they read, so a target compiles as one.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  # A fused multiply-add rounds once where the specification rounds twice.
  target_compile_options(${target} PRIVATE -ffp-contract=off -fno-semantic-interposition
    -Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${TILE_VERIFY_WERROR}>:-Werror>)
  # Clang warns of a deprecated call inside GCC 12's own std::stable_sort.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
endfunction()

# tile_verify_library(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...]) makes the static library tile_verify_NAME.
# Headers under include/ are public. Those under api/ are for the targets that link it. No other target sees the rest.
function(tile_verify_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  set(target tile_verify_${name})
  add_library(${target} STATIC ${arg_SOURCES})
  tile_verify_compile_options(${target})
  target_link_libraries(${target} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  endif()
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/api)
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/api>)
  endif()
endfunction()

# tile_verify_tests(NAME SOURCES ... LINK ...) makes the Catch2 program NAME_tests, and registers it with CTest.
function(tile_verify_tests name)
  if(NOT TILE_VERIFY_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name}_tests ${arg_SOURCES})
  tile_verify_compile_options(${name}_tests)
  # Optimising Catch2's macros takes far longer than running them.
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE tile_verify_test_support ${arg_LINK})
  add_test(NAME ${name} COMMAND ${name}_tests)
endfunction()

# tile_verify_fuzzer(NAME SOURCES ... LINK ...) makes the libFuzzer program fuzz_NAME, seeded from fuzz/corpus/NAME.
function(tile_verify_fuzzer name)
  if(NOT TILE_VERIFY_FUZZ)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(fuzz_${name} ${arg_SOURCES})
  tile_verify_compile_options(fuzz_${name})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE ${arg_LINK})
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()
