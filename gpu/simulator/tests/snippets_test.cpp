#include "compile/nvcc.hpp"
#include "snippets/snippet.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

#include <catch2/catch.hpp>

#include <map>

namespace tile_verify::ptx::snippets {
namespace {

TEST_CASE("NVIDIA's assembler accepts every snippet") {
  std::map<std::string, std::string> modules;
  int count = 0;
  for (const Snippet& snippet : all_snippets())
    modules[snippet.target()] += snippet.kernel("k" + std::to_string(count++));
  const testing::ScratchFolder folder;
  for (const auto& [target, kernels] : modules) {
    const auto file = folder.write(target + ".ptx", module_header(target) + kernels);
    const bool accepted = run_program({compile::find_nvcc(), "-cubin", "-arch=" + target, "-Xptxas=-O0", file},
                                      folder.path(), folder.path() / "log");
    INFO(testing::read_text(folder.path() / "log"));
    CHECK(accepted);
  }
}

}  // namespace
}  // namespace tile_verify::ptx::snippets
