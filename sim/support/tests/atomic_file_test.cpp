#include "support/atomic_file.hpp"

#include "support/files.hpp"

#include <fcntl.h>
#include <catch2/catch.hpp>

namespace tile_verify {
namespace {

namespace fs = std::filesystem;
using testing::ScratchFolder;

auto files_in(const ScratchFolder& folder) { return std::distance(fs::directory_iterator(folder.path()), {}); }

TEST_CASE("a file that is not committed leaves the older one, and nothing else") {
  const ScratchFolder folder;
  const auto file = folder.write("a.txt", "old");
  fs::permissions(file, fs::perms::owner_all);
  AtomicFile(file).append("new");
  CHECK(read_file(file) == "old");
  CHECK(files_in(folder) == 1);
  write_file(file, "new");
  CHECK(read_file(file) == "new");
  CHECK(fs::status(file).permissions() == fs::perms::owner_all);
}

TEST_CASE("nothing is on disk before the first append, or after a signal handler has cleaned up") {
  const ScratchFolder folder;
  AtomicFile file(folder / "a.txt");
  CHECK(files_in(folder) == 0);
  file.append("half");
  CHECK(files_in(folder) == 1);
  remove_unfinished_files();
  CHECK(files_in(folder) == 0);
}

TEST_CASE("writing through a link keeps the link, even one to a file that is not there yet") {
  const ScratchFolder folder;
  fs::create_symlink("a.txt", folder / "link");
  for (const char* text : {"first", "second"}) {
    write_file(folder / "link", text);
    CHECK(read_file(folder / "a.txt") == text);
  }
}

TEST_CASE("an open descriptor is written where it stands") {
  const ScratchFolder folder;
  const Descriptor log(open(folder.write("log", "old ").c_str(), O_WRONLY | O_APPEND));
  write_file("/dev/fd/" + std::to_string(log.number()), "new");
  CHECK(read_file(folder / "log") == "old new");
}

TEST_CASE("a file that cannot be written is named, with the cause") {
  const ScratchFolder folder;
  CHECK_THROWS_WITH(AtomicFile(folder / "gone/a.txt"), Catch::Contains("gone/a.txt: cannot be written: No such file"));
  CHECK_THROWS_WITH(AtomicFile(folder.path()), Catch::Contains("Is a directory"));
  fs::create_symlink("loop", folder / "loop");
  CHECK_THROWS_WITH(AtomicFile(folder / "loop"), Catch::Contains("symbolic links"));
}

}  // namespace
}  // namespace tile_verify
