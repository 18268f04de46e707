// A launch on several threads of the host gives what it gives on one.
#include "tests/bench.hpp"

namespace tile_verify::ptx::testing {
namespace {

constexpr std::uint32_t kInTheGrid = 256;
constexpr std::uint32_t kInABlock = 250;  // So that two blocks share a word of a page's bits.
constexpr std::uint64_t kBufferBytes = std::uint64_t{4} * kInTheGrid * kInABlock;

struct Seen {
  int host_threads = 0;
  std::uint64_t instructions = 0;
  std::vector<std::string> notes;
  std::vector<Fault> faults;
  Bytes out = Bytes(kBufferBytes);
};

// The body has its block in z and its word of the input in x. Afterwards another stream overwrites both buffers.
Seen seen_on(int host_threads, const std::string& body) {
  Bench gpu(kBufferBytes);
  Bytes in(kBufferBytes - 4);
  std::iota(in.begin(), in.end(), 0);
  gpu.upload(kIn, in, {});
  gpu.host_wait_for_all();
  const std::string start =
      "mov.u32 z, %ctaid.x; mad.wide.u32 mine, z, 1000, mine; sub.u64 w, mine, out; add.u64 w, w, in; ld.u32 x, [w]; "
      "setp.lt.u32 q, z, 255;";
  const Kernel kernel({std::make_shared<const Module>(kernel_of(start + body), "PTX")}, "k");
  simulator::Launch launch = gpu.launch_of(kIn, kOut);
  launch.shape = {{kInTheGrid, 1, 1}, {kInABlock, 1, 1}};
  launch.host_threads = host_threads;
  const simulator::Execution execution = gpu.launch(kernel, launch);
  Seen seen{execution.host_threads, execution.thread_instructions, execution.notes};
  gpu.peek(kOut, 0, seen.out, 0xA5);
  for (const Address buffer : {kIn, kOut}) gpu.put(buffer + Address{9000}, 7, {simulator::StreamId{1}});
  for (const Finding& finding : gpu.take_findings()) seen.faults.push_back(finding.fault);
  return seen;
}

TEST_CASE("threads of the host change no fault, note, count or byte") {
  const auto [body, stays_on_threads] = GENERATE(table<std::string, bool>({
      {"@q st.u32 [mine], x;", true},
      {"setp.eq.u32 p, z, 9; @p ex2.approx.f32 x, x; @q st.u16 [mine], x;", true},
      {"st.u32 [mine], x;", false},                             // It copies an unwritten word.
      {"add.u32 x, x, 1; st.u32 [mine], x;", false},            // It computes with one.
      {"@q st.u32 [mine], x; @!q st.u32 [mine+4], 1;", false},  // A stray write.
      {"@q st.u32 [w], z;", false},                             // In place.
      {"red.add.u32 [in], 1;", false},
      {"mov.u32 y, %clock; st.u32 [mine], y;", false},
      // Blocks 0 and 8 start on different threads.
      {"and.b32 y, z, 247; or.b32 y, y, t; setp.eq.u32 p, y, 0; @p st.u32 [out], z;", false},
      {"setp.eq.u32 p, z, 8; @p ld.u32 x, [w-8000]; @q st.u32 [mine], x; setp.eq.u32 p, z, 0; @p st.u32 [w], 1;",
       false},
      {"setp.eq.u32 p, z, 200; @p trap; @q st.u32 [mine], x;", false},
  }));
  INFO(body);
  const Seen alone = seen_on(1, body);
  const Seen together = seen_on(2, body);
  CHECK(together.host_threads == (stays_on_threads ? 2 : 1));
  CHECK_FALSE(alone.faults.empty());
  CHECK((together.faults == alone.faults));
  CHECK(together.notes == alone.notes);
  CHECK(together.instructions == alone.instructions);
  CHECK((together.out == alone.out));
}

}  // namespace
}  // namespace tile_verify::ptx::testing
