// The PTX of a CUDA file in tests/data/kernels.
#pragma once

#include "compile/nvcc.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

#include <catch2/catch.hpp>

namespace tile_verify::ptx::testing {

inline std::string compiled(const std::string& file, std::vector<std::string> flags) {
  namespace files = tile_verify::testing;
  const files::ScratchFolder folder;
  flags.insert(flags.begin(),
               {compile::find_nvcc(), "-ptx", "-o", "k.ptx", files::source_path("tests/data/kernels/" + file)});
  const bool succeeded = run_program(flags, folder.path(), folder.path() / "log");
  INFO(files::read_text(folder.path() / "log"));
  REQUIRE(succeeded);
  return files::read_text(folder.path() / "k.ptx");
}

}  // namespace tile_verify::ptx::testing
