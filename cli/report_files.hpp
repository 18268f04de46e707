// The files of --junit and --json.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "commands.hpp"
#include "support/atomic_file.hpp"

namespace tile_verify::cli {

class ReportFiles {
 public:
  using Text = std::function<std::string()>;

  // An empty name asks for none. Throws BadInput now, so that a name is refused before a long run and not after it.
  // Where one is "-", all that is printed from now on goes to standard error, so that the report can be piped.
  ReportFiles(const std::string& junit, const std::string& json);

  // Tries each, and says what went wrong. A wrong kernel outranks that.
  Exit write(Exit verdict, const Text& junit, const Text& json);

 private:
  std::optional<AtomicFile> junit_;
  std::optional<AtomicFile> json_;
};

}  // namespace tile_verify::cli
