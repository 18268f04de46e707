#include "compile/nvcc.hpp"
#include "snippets/snippet.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

#include <catch2/catch.hpp>

#include <algorithm>
#include <map>

namespace tile_verify::ptx::snippets {
namespace {

TEST_CASE("NVIDIA's assembler accepts every snippet") {
  std::map<std::string, std::string> modules;
  int count = 0;
  Snippets snippets = all_snippets();
  for (const int architecture : {80, 90}) std::ranges::move(sum_snippets(architecture), std::back_inserter(snippets));
  for (const Snippet& snippet : snippets) modules[snippet.target()] += snippet.kernel("k" + std::to_string(count++));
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
