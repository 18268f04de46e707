#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>

#include "commands.hpp"
#include "outputs.hpp"
#include "ptx/entry.hpp"
#include "subjects/starters.hpp"
#include "support/atomic_file.hpp"
#include "support/escape.hpp"
#include "support/filesystem.hpp"
#include "support/text.hpp"

namespace tile_verify::cli {
namespace {

namespace fs = std::filesystem;

const ptx::Function& only_entry(const ptx::Module& module) {
  constexpr std::size_t kMostListed = 10;
  std::vector<std::string> names;
  for (const auto& [name, function] : module.functions()) {
    if (function.is_entry && function.body) names.emplace_back(name);
  }
  if (names.size() <= 1) return ptx::find_entry(module, names.empty() ? "" : names[0]);
  const std::size_t count = names.size();
  names.resize(std::min(count, kMostListed));
  std::ranges::transform(names, names.begin(), ptx::plain_name);
  throw BadInput(fmt::format("{} has {} kernels; name one with --entry, such as:\n  {}", module.name(), count,
                             joined(names, "\n  ")));
}

std::string parameter_type(const ptx::Declaration& parameter) {
  if (parameter.is_pointer) return "pointer";
  if (parameter.is_array) return "struct";
  return fmt::format("{}{}", ptx::is_float(parameter.type) ? 'f' : 'i', 8 * parameter.size);
}

std::vector<Index> block_of(const ptx::Function& entry) {
  constexpr std::uint64_t kUsualThreads = 128;
  if (!entry.required_block)
    return {static_cast<Index>(entry.largest_block ? ptx::volume_of(*entry.largest_block) : kUsualThreads)};
  std::vector<Index> block(entry.required_block->begin(), entry.required_block->end());
  while (block.size() > 1 && block.back() == 1) block.pop_back();
  return block;
}

void read_signature(StarterOptions& options, bool is_entry_named) {
  const ptx::Module module(read_file(options.source), options.source);
  const ptx::Function& entry = is_entry_named ? ptx::find_entry(module, options.entry) : only_entry(module);
  if (!is_entry_named) options.entry = ptx::plain_name(entry.name);
  options.signature = {.block = block_of(entry), .has_dynamic_shared = ptx::uses_dynamic_shared(module, entry)};
  std::ranges::transform(entry.parameters, std::back_inserter(options.signature->parameters), parameter_type);
}

}  // namespace

Exit init(StarterOptions options, const std::optional<std::string>& entry, const std::string& out) {
  const fs::path source = options.source;
  const fs::path file = !out.empty() ? stream_or_file(out) : fs::path(source).replace_extension(".json");
  const bool is_printed = is_stream(file);
  options.entry = entry.value_or(options.entry);
  if (source.extension() == ".ptx" && fs::exists(source)) read_signature(options, entry.has_value());
  // The user names the kernel from here, and the file names it from its own folder.
  options.source = path_from(is_printed ? "." : file.parent_path(), source);
  const std::string text = subject_starter(options);
  if (!is_printed && fs::exists(file))
    throw BadInput(fmt::format("{} is already there; remove it, or name another file with -o", file.string()));
  write_file(file, text);
  if (is_printed) return Exit::Right;
  fmt::print("wrote {}; match it to your kernel, then run: tile-verify check {}\n", printable(file.string()),
             printable(shell_word(file.string())));
  return Exit::Right;
}

}  // namespace tile_verify::cli
