// Runs a few lines of PTX as a kernel.
#pragma once

#include <catch2/catch.hpp>
#include <tile_verify/launch_ptx.hpp>

#include <numeric>

namespace tile_verify::ptx::testing {

using Words = std::vector<std::uint32_t>;
using Kinds = std::vector<FaultKind>;

// The body starts on line 10. `t` is the thread, `in` and `out` are the buffers, `mine` is out + 4t,
// `s` is 512 bytes of shared memory and `at` is its address + 4t. x, y, z, h, g, p, q and w are free.
inline std::string kernel_of(const std::string& body, const std::string& prelude = {}) {
  return ".version 8.0\n.target sm_80\n.address_size 64\n" + prelude + R"(
.visible .entry k(.param .u64 in_, .param .u64 out_) {
  .reg .b32 t, at, x, y, z;  .reg .b16 h, g;  .reg .pred p, q;  .reg .b64 in, out, mine, w;  .shared .align 16 .b8 s[512];
  ld.param.u64 in, [in_];  ld.param.u64 out, [out_];
  mov.u32 t, %tid.x;  mad.wide.u32 mine, t, 4, out;
  mov.u32 at, s;  mad.lo.u32 at, t, 4, at;
)" + body +
         "\n}\n";
}

struct Run : PtxResult {
  Words out = Words(128);

  Kinds kinds() const {
    Kinds found;
    found.reserve(faults.size());
    for (const Fault& fault : faults) found.push_back(fault.kind);
    return found;
  }
};

// The input is the 18 bytes 1, 2, 3, ...
inline Run run_lines(const std::string& body, PtxLaunch launch = {}, const std::string& prelude = {}) {
  Bytes in(18);
  std::iota(in.begin(), in.end(), 1);
  Run run;
  static_cast<PtxResult&>(run) =
      launch_ptx(kernel_of(body, prelude), "k", launch, {ptx_input(in, "in"), ptx_output(run.out, "out")});
  return run;
}

inline Run run_block(std::uint32_t threads, const std::string& body) { return run_lines(body, {.block = {threads}}); }

}  // namespace tile_verify::ptx::testing

template <>
struct Catch::StringMaker<tile_verify::FaultKind> {
  static std::string convert(tile_verify::FaultKind kind) { return std::string(name_of(kind)); }
};
