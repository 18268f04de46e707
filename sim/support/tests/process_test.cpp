#include "support/process.hpp"

#include "support/files.hpp"

#include <catch2/catch.hpp>
#include <tile_verify/result.hpp>

#include <csignal>

namespace tile_verify {
namespace {

TEST_CASE("a program gets its words, its folder and its environment") {
  const testing::ScratchFolder folder;
  const Command command{.words = {"sh", "-c", R"(echo "$1,$HOME,$ADDED,$PATH" >seen; exit 7)", "sh", "a $b"},
                        .program = *find_program("sh"),
                        .folder = folder.path(),
                        .environment = {{"HOME", "replaced"}, {"ADDED", "x=y"}}};
  CHECK(Process(command).wait().exit_code == 7);
  CHECK(read_file(folder / "seen") == "a $b,replaced,x=y," + environment("PATH") + "\n");
}

TEST_CASE("a signal is told from an exit code, and a program does not outlive its object") {
  const Command sleep{.words = {*find_program("sleep"), "100"}};
  Process stopped(sleep);
  stopped.send(SIGTERM);
  CHECK(stopped.wait().signal == SIGTERM);
  CHECK_FALSE(stopped.wait().succeeded());
  const pid_t id = Process(sleep).id();
  CHECK(getsid(id) == -1);
}

TEST_CASE("a tool's two streams go to one log, and one that cannot run is named") {
  const testing::ScratchFolder folder;
  CHECK_FALSE(run_program({"/bin/sh", "-c", "echo a; echo b >&2; cat; false"}, folder.path(), folder / "log"));
  CHECK(read_file(folder / "log") == "a\nb\n");
  CHECK_THROWS_WITH(run_program({folder / "absent"}, folder.path(), folder / "log"),
                    Catch::Contains("absent cannot be run: No such file"));
  CHECK_FALSE(find_program(folder.path()));
}

}  // namespace
}  // namespace tile_verify
