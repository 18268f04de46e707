// Runs the program as a user does, from a shell.
#pragma once

#include <fmt/format.h>
#include <sys/wait.h>
#include <catch2/catch.hpp>

#include <cstdlib>

#include "support/escape.hpp"
#include "support/files.hpp"

namespace tile_verify {

using Catch::Contains;

struct Ran {
  int exit = 0;
  std::string out;
  std::string err;
};

// A scratch folder that holds examples/paged-fp8.json as case.json.
struct Cli {
  Cli() { folder.write("case.json", read_file(testing::source_path("examples/paged-fp8.json"))); }

  Ran run(const std::string& arguments, const std::string& wrapper = "") const {
    const int status =  // NOLINTNEXTLINE(bugprone-command-processor): a user runs it from a shell too.
        std::system(fmt::format("cd {} && {} {} {} >.out 2>.err", shell_word(folder.path().string()), wrapper,
                                shell_word(testing::build_path("tile-verify").string()), arguments)
                        .c_str());
    return {WEXITSTATUS(status), read(".out"), read(".err")};
  }

  // A command line of its own, in which $T is the program. Returns its exit code.
  int shell(const std::string& line) const {
    folder.write(".sh", line);
    return run("", "sh -c 'T=$0; . ./.sh'").exit;
  }

  void copy_example(const std::string& example, const std::string& name) const {
    folder.write(name, read_file(testing::source_path("examples/" + example)));
  }

  void edit_case(const std::string& name, const std::string& from, const std::string& to) const {
    std::string text = read("case.json");
    folder.write(name, text.replace(text.find(from), from.size(), to));
  }

  std::string read(const std::string& name) const { return read_file(folder.path() / name); }
  bool exists(const std::string& name) const { return std::filesystem::exists(folder.path() / name); }

  testing::ScratchFolder folder;
};

}  // namespace tile_verify
