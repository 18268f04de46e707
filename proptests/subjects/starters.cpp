#include "subjects/starters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "example_files.hpp"
#include "formats/catalog.hpp"
#include "quantizers/quantizers.hpp"

namespace tile_verify {
namespace {

constexpr std::string_view kQuantizerFile = R"(// A family of cases for a kernel that quantizes to {name}.
// Edit it to match your kernel, and then run `tile-verify check` on it.
{{
  "version": 1,
  "variables": {{"n": {{"min": 1, "max": 8}}, "k": {{"min": {block}, "max": 512, "multiple_of": {block}}}}},
  "space": [["n", "n"], ["k", "k"]],
  "buffers": {{"x": {{"role": "data"}}{buffers}}},
  "operand": {{"format": "f32", "buffer": "x"}},
  "output": {{
    {output},
    // How the kernel computes its scale, applies it and rounds. A failure names the settings that would explain it.
    "recipe": {{}}
  }},
  "kernel": {{
    {kernel},
    "grid": ["n"], "block": [128],
    // In the order of its parameters.
    "args": ["x", "output", {arguments}{{"i32": "n"}}, {{"i32": "k"}}]
  }}
}}
)";

bool has_item(std::span<const std::string_view> items, std::string_view item) {
  return std::ranges::count(items, item) > 0;
}

// With no format, the name is a type, whose scale is given.
std::string quantizer_starter(std::string_view name, const Format* format, const StarterOptions& options) {
  std::string output =
      fmt::format(R"("type": "{}", "scales": [{{"buffer": "scale", "type": "f32", "dims": []}}])", name);
  std::string given = "scale";
  std::string arguments;
  Index block = 1;
  if (format != nullptr) {
    const bool has_group = has_item(format->options, "group");
    output = fmt::format(R"("format": "{}"{})", name, has_group ? R"(, "group": 128)" : "");
    block = has_group ? 128 : format->block;
    given = has_item(format->parts, "global_scale") ? "global_scale" : "";
    if (has_item(format->parts, "scales")) arguments = R"("scales", )";
  }
  if (!given.empty()) arguments += fmt::format(R"("{}", )", given);
  const std::string text = fmt::format(
      fmt::runtime(kQuantizerFile), fmt::arg("name", name), fmt::arg("block", block), fmt::arg("output", output),
      fmt::arg("buffers", given.empty() ? "" : fmt::format(R"(, "{}": {{"role": "data"}})", given)),
      fmt::arg("kernel", starter_kernel_keys(options)), fmt::arg("arguments", arguments));
  try {
    const quantizers::Quantizers checked(Document::parse(text, "."));
  } catch (const Refused& refused) {
    throw BadInput(fmt::format("there is no starter for a kernel that writes {}: {}", name, refused.sentence()));
  }
  return text;
}

// An example names its kernel as "source": "...", "entry": "...".
std::string example_starter(std::string text, const StarterOptions& options) {
  constexpr std::string_view kEntry = R"("entry": ")";
  const std::size_t first = text.find(R"("source")");
  const std::size_t last = text.find('"', text.find(kEntry, first) + kEntry.size());
  return text.replace(first, last + 1 - first, starter_kernel_keys(options));
}

}  // namespace

std::string subject_starter(const StarterOptions& options) {
  std::string name = options.name;
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const auto* example = std::ranges::find(kExampleFiles, name, &ExampleFile::name);
  if (example != kExampleFiles.end() && !options.writer) return example_starter(std::string(example->text), options);
  const auto format = std::ranges::find(all_formats(), name, &Format::name);
  if (options.writer && format != all_formats().end()) return quantizer_starter(name, &*format, options);
  return options.writer && type_named(name) ? quantizer_starter(name, nullptr, options) : starter_text(options);
}

}  // namespace tile_verify
