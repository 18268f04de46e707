#include "outputs.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>

#include "files/model_file.hpp"
#include "support/atomic_file.hpp"
#include "support/filesystem.hpp"

namespace tile_verify::cli {
namespace {

constexpr std::size_t kMostBytesSearched = 1 << 20;

// By words and not by parsing, since a file with a typo in it is still someone's work.
std::optional<std::string_view> input_kind_of(const std::filesystem::path& file, Writes writes) {
  std::string text = contents_of(file, kMostBytesSearched).value_or("");
  if (text.empty()) return std::nullopt;
  if (text.starts_with("\x93NUMPY")) return writes == Writes::Array ? std::nullopt : std::optional("an array");
  if (is_model_file(file)) return "a model";
  const auto is_one_of = [&](std::initializer_list<std::string_view> extensions) {
    return std::ranges::count(extensions, file.extension().native()) > 0;
  };
  if (is_one_of({".pt", ".pth", ".npz", ".onnx"})) return "a model";
  if (is_one_of({".cu", ".cuh", ".ptx", ".cubin", ".h", ".hpp", ".c", ".cc", ".cpp", ".py"})) return "a kernel";

  std::erase(text, '\0');  // Of UTF-16.
  const auto has = [&](std::string_view word) { return text.find(word) != std::string::npos; };
  // Reports and pages quote the user's files.
  const bool is_json_report = text.starts_with('{') && has("\"interrupted\": ") && has("\"status\": ");
  if (is_json_report || text.starts_with("<?xml") || text.starts_with("<!")) return std::nullopt;
  if (std::ranges::any_of(std::array{"\"space\"", "\"buffers\"", "\"operand\"", "\"variables\"", "\"kernel\": {"}, has))
    return "a case or a family";
  if (has("__global__") || has("__device__") || (has(".version") && has(".target"))) return "a kernel";
  if (has("\"allow\"")) return "a list of allowed faults";
  return std::nullopt;
}

}  // namespace

std::filesystem::path stream_or_file(const std::string& name) { return name == "-" ? "/dev/stdout" : name; }

std::filesystem::path output_path(const std::string& name, Writes writes) {
  std::filesystem::path path = stream_or_file(name);
  if (is_stream(path)) return path;
  if (const auto kind = input_kind_of(path, writes))
    throw BadInput(fmt::format("{} is an input ({}), and would be overwritten; name another file", name, *kind));
  return path;
}

}  // namespace tile_verify::cli
