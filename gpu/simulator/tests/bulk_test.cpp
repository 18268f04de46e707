#include "simulator/tensor_map.hpp"
#include "tests/hopper.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx::testing {
namespace {

using enum FaultKind;

std::string awaited(const std::string& copy, int bytes) {
  return fmt::format("{} mbarrier.arrive.expect_tx.shared.b64 _, [bar], {}; {} {}", init(1), bytes, copy, wait("0"));
}

std::string fetch(const std::string& operands) {
  return "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes " + operands + ", [bar];";
}

std::string send(int bytes, const std::string& opcode = "cp.async.bulk.global.shared::cta.bulk_group") {
  return fmt::format("{} [out], [tile], {}; cp.async.bulk.commit_group;", opcode, bytes);
}

TEST_CASE("bulk copies move and reduce aligned runs inside their buffers") {
  const std::string done = "cp.async.bulk.wait_group 0;";
  const std::string add = send(16, "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32");
  const Run run = run_on_hopper(awaited(fetch("[tile], [in+16], 32"), 32) + send(32) + done + add + add);
  CHECK(run.faults.empty());
  CHECK(first(run, 9) == Words{12, 15, 18, 21, 8, 9, 10, 11, 0});
  CHECK(run_on_hopper(awaited(fetch("[tile], [in+8], 32"), 32)).kinds() == Kinds{Misaligned});
  CHECK(run_on_hopper(awaited(fetch("[tile], [in+4080], 32"), 32) + send(32)).kinds() == Kinds{StrayRead});
  CHECK(run_on_hopper(awaited(fetch("[s+496], [in], 32"), 32)).kinds() == Kinds{StrayWrite});
}

TEST_CASE("a bulk store has written its target only after a whole wait") {
  const auto kinds = [](const std::string& await) {
    return run_on_hopper(awaited(fetch("[tile], [in], 16"), 16) + send(16) + await +
                         "ld.u32 x, [out]; st.u32 [out+64], x;")
        .kinds();
  };
  CHECK(kinds("cp.async.bulk.wait_group 0;").empty());
  CHECK(kinds("cp.async.bulk.wait_group 1;") == Kinds{GlobalRace});
  CHECK(kinds("cp.async.bulk.wait_group.read 0;") == Kinds{GlobalRace});
}

TEST_CASE("a proxy fence may come on either side of a barrier, but not before the store") {
  const auto kinds = [](const std::string& between, const std::string& before = {}) {
    return run_on_hopper(before + "mov.u32 x, tile; mad.lo.u32 x, t, 4, x; st.shared.u32 [x], t;" + between +
                             "setp.ne.u32 p, t, 0; @p ret;" + send(256),
                         64)
        .kinds();
  };
  CHECK(kinds("fence.proxy.async; bar.sync 0;").empty());
  CHECK(kinds("bar.sync 0; fence.proxy.async;").empty());
  CHECK(kinds("bar.sync 0;", "fence.proxy.async;") == Kinds{SharedRace});
  CHECK(kinds("setp.eq.u32 p, t, 0; @p fence.proxy.async; bar.sync 0;") == Kinds{SharedRace});
}

// A map of f32, made on the device and kept at `w`, over 6 rows of 10 words that lie 16 words apart. Its box is 8 by 8.
std::string map_over(const std::string& buffer, int swizzle, int fill) {
  std::string text = ".global .align 128 .b8 map[128]; mov.u64 w, map;";
  for (const std::string& field :
       {"global_address.b64 [w], " + buffer, fmt::format("swizzle_mode.b32 [w], {}", swizzle),
        fmt::format("fill_mode.b32 [w], {}", fill)}) {
    text += "tensormap.replace.tile.b1024." + field + ";";
  }
  for (const char* field : {"rank.b32 [w], 1", "elemtype.b32 [w], 7", "global_dim.b32 [w], 0, 10",
                            "global_dim.b32 [w], 1, 6", "global_stride.b64 [w], 0, 64", "box_dim.b32 [w], 0, 8",
                            "box_dim.b32 [w], 1, 8", "element_stride.b32 [w], 0, 1", "element_stride.b32 [w], 1, 1"}) {
    text += fmt::format("tensormap.replace.tile.b1024.{};", field);
  }
  return text;
}

std::string fetch_box(const std::string& corner) {
  return awaited("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [w, {" + corner +
                     "}], [bar];",
                 256);
}

TEST_CASE("a tensor copy fills what lies outside its tensor, and swizzles") {
  const int swizzle = GENERATE(0, 1);
  const int fill = GENERATE(0, 1);
  const Run run = run_on_hopper(map_over("in", swizzle, fill) + fetch_box("4, -1") + send(256));
  CHECK(run.faults.empty());
  Words expected(64);
  for (int i = 0; i < 64; ++i) {
    const int row = i / 8 - 1;
    const int column = 4 + i % 8;
    // Under the 32-byte swizzle, the halves of a row trade places in every second 128 bytes.
    expected[swizzle == 1 && i >= 32 ? i ^ 4 : i] =
        row >= 0 && row < 6 && column < 10 ? 16 * row + column : fill * 0x7FFFFFFF;
  }
  CHECK(first(run, 64) == expected);
}

TEST_CASE("a tensor store leaves out what lies outside its tensor") {
  const Run run = run_on_hopper(map_over("out", 0, 0) + awaited(fetch("[tile], [in+16], 256"), 256) +
                                "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [w, {8, 4}], [tile];");
  Words expected(128);
  for (const int i : {0, 1, 8, 9}) expected[16 * (4 + i / 8) + 8 + i % 8] = 4 + i;
  CHECK(run.faults.empty());
  CHECK(run.out == expected);
}

TEST_CASE("a box must be aligned, and its map valid") {
  CHECK(run_on_hopper(map_over("in", 0, 0) + fetch_box("2, 0")).kinds() == Kinds{Misaligned});
  CHECK_THAT(run_on_hopper(map_over("in", 0, 0) + "tensormap.replace.tile.b1024.global_stride.b64 [w], 0, 40;" +
                           fetch_box("0, 0"))
                 .faults.at(0)
                 .detail,
             Catch::Contains("a stride is misaligned"));
}

TEST_CASE("the host makes a tensor map only of what the driver takes") {
  const std::uint64_t extent = 100;
  const std::uint32_t step = 1;
  const auto is_made = [&](std::uint64_t address, std::uint32_t box, std::uint32_t swizzle, std::uint32_t type = 9) {
    return simulator::tiled_tensor_map({type, 1, address, &extent, nullptr, &box, &step, 0, swizzle}).has_value();
  };
  CHECK(is_made(32, 64, 3));
  CHECK_FALSE(is_made(8, 64, 3));
  CHECK_FALSE(is_made(32, 64, 2));
  CHECK_FALSE(is_made(32, 64, 3, /*f64*/ 8));
  CHECK_FALSE(is_made(32, 4, 0));
  CHECK_FALSE(is_made(32, 264, 0));
}

}  // namespace
}  // namespace tile_verify::ptx::testing
