# scripts/llama-cpp builds and runs it.
if(TARGET tile_verify_fat_binary)
  add_executable(decode_all EXCLUDE_FROM_ALL decode_all.cpp)
  tile_verify_compile_options(decode_all)
  target_link_libraries(decode_all PRIVATE tile_verify_fat_binary tile_verify_simulator fmt::fmt)
endif()
