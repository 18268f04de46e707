// Where a command may write.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace tile_verify::cli {

// "-" is standard output.
std::filesystem::path stream_or_file(const std::string& name);

enum class Writes : std::uint8_t { Text, Array };

// The same, but it throws BadInput where a case, a family, a kernel or a model would be replaced, whether or not this
// run reads it: a forgotten name before a glob is enough for that. Only an array may replace an array.
std::filesystem::path output_path(const std::string& name, Writes writes = Writes::Text);

}  // namespace tile_verify::cli
