#include "support/files.hpp"

#include "support/atomic_file.hpp"

namespace tile_verify::testing {

namespace fs = std::filesystem;

fs::path source_path(std::string_view relative) { return fs::path(SOURCE_ROOT) / relative; }

fs::path build_path(std::string_view relative) { return fs::path(BUILD_ROOT) / relative; }

fs::path ScratchFolder::write(std::string_view name, std::string_view contents) const {
  fs::path file = path() / name;
  make_folder(file.parent_path());
  write_file(file, contents);
  return file;
}

}  // namespace tile_verify::testing
