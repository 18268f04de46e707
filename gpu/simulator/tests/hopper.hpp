// Runs a few lines of PTX on an H100.
#pragma once

#include "tests/harness.hpp"

namespace tile_verify::ptx::testing {

// As run_lines, with `bar` (two mbarriers) and `tile` (8 KiB) in shared memory, and an input of the words 0, 1, 2, ...
inline Run run_on_hopper(const std::string& body, std::uint32_t threads = 1, std::uint32_t cluster = 1) {
  std::string text = kernel_of(".shared .align 8 .b64 bar[2]; .shared .align 1024 .b8 tile[8192];" + body);
  text.replace(text.find("sm_80"), 5, "sm_90a");
  text.insert(text.find('{'), ".reqnctapercluster " + std::to_string(cluster));
  Words in(1024);
  std::iota(in.begin(), in.end(), 0);
  Run run;
  static_cast<PtxResult&>(run) =
      launch_ptx(text, "k", {{cluster}, {threads}}, {ptx_input(in, "in"), ptx_output(run.out, "out")});
  return run;
}

inline std::string init(int count) {
  return "setp.eq.u32 p, t, 0; @p mbarrier.init.shared.b64 [bar], " + std::to_string(count) + "; bar.sync 0;";
}

inline std::string wait(const std::string& parity, const std::string& order = {}) {
  return "{ again: mbarrier.try_wait.parity" + order + ".shared.b64 q, [bar], " + parity + "; @!q bra again; }";
}

inline Words first(const Run& run, std::size_t count) {
  return {run.out.begin(), run.out.begin() + static_cast<std::ptrdiff_t>(count)};
}

}  // namespace tile_verify::ptx::testing
