#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include "commands.hpp"
#include "subjects/starters.hpp"
#include "support/atomic_file.hpp"
#include "support/escape.hpp"

namespace tile_verify::cli {

Exit init(StarterOptions options, const std::string& out) {
  namespace fs = std::filesystem;
  const fs::path source = options.source;
  const fs::path file = !out.empty() ? fs::path(out) : fs::path(source).replace_extension(".json");
  // The user names the kernel from here, and the file names it from its own folder.
  options.source = fs::proximate(fs::absolute(source), fs::absolute(file).parent_path());
  const std::string text = subject_starter(options);
  if (fs::is_regular_file(file))
    throw BadInput(fmt::format("{} is already there; remove it, or name another file with -o", file.string()));
  write_file(file, text);
  fmt::print("wrote {}; match it to your kernel, then run: tile-verify check {}\n", printable(file.string()),
             printable(shell_word(file.string())));
  return Exit::Right;
}

}  // namespace tile_verify::cli
