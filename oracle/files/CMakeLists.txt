find_package(nlohmann_json 3.11 REQUIRED)

tile_verify_library(files
  SOURCES
    mapped_file.cpp
    json.cpp json_parser.cpp json_text.cpp node.cpp
    allowances.cpp gguf.cpp model_file.cpp named_tensor.cpp npy_output.cpp npy_reader.cpp safetensors.cpp
    type_warnings.cpp
    read_buffer.cpp read_case.cpp read_kernel.cpp read_levels.cpp read_operand.cpp read_outputs.cpp read_tensor.cpp
    write_buffer.cpp write_case.cpp write_kernel.cpp write_tensor.cpp
  PUBLIC tile_verify_case tile_verify_formats
  PRIVATE tile_verify_model fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# The formats are tested as users name them, in case files.
tile_verify_tests(files
  SOURCES
    tests/outputs_test.cpp tests/read_case_test.cpp tests/tensor_files_test.cpp tests/write_case_test.cpp
    ../formats/tests/formats_test.cpp ../formats/tests/layouts_test.cpp
  LINK tile_verify_files tile_verify_model)
