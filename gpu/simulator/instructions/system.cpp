// Special registers, traps, and the calls behind assert and printf.
#include "instructions/lanewise.hpp"
#include "machine/access.hpp"
#include "machine/block.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify::ptx {
namespace runtime {

constexpr int kLongestMessage = 400;

using Reader = u64 (*)(const Warp& warp, int lane, int axis);

template <Reader Read>
void read_special(Warp& warp, const Op& op, Mask lanes) {
  Lanes& result = warp.writable(op.result(0));
  for (const int lane : LanesOf{lanes}) result[lane] = Read(warp, lane, op.mode.variant);
  warp.clear_taint(op.result(0), lanes);
}

u64 thread_index(const Warp& warp, int lane, int axis) {
  return warp.machine.threads[warp.index() * kWarpSize + lane][axis];
}
u64 block_size(const Warp& warp, int /*lane*/, int axis) { return warp.machine.launch.shape.block[axis]; }
u64 block_index(const Warp& warp, int /*lane*/, int axis) { return warp.block().position[axis]; }
u64 grid_size(const Warp& warp, int /*lane*/, int axis) { return warp.machine.launch.shape.grid[axis]; }
u64 lane_index(const Warp& /*warp*/, int lane, int /*axis*/) { return lane; }
u64 warp_index(const Warp& warp, int /*lane*/, int /*axis*/) { return warp.index(); }
u64 dynamic_shared_bytes(const Warp& warp, int /*lane*/, int /*axis*/) {
  return warp.machine.launch.shape.shared_bytes;
}
u64 steps_so_far(const Warp& warp, int /*lane*/, int /*axis*/) { return warp.machine.warp_instructions; }

// Cooperative groups find their grid's barrier through two of the driver's registers, high half first.
u64 grid_workspace(const Warp& warp, int /*lane*/, int half) {
  return warp.machine.launch.cooperative && half < 2 ? static_cast<u32>(kGridWorkspace >> 32 * (1 - half)) : 0;
}
u64 reserved_shared(const Warp& /*warp*/, int /*lane*/, int sixteenths) {
  return shared_address(shared_tag(kReservedShared), sixteenths * kReservedSharedBytes / 16);
}

// The bits of `sides` stand for the lanes below this one, itself, and those above.
u64 lane_mask(const Warp& /*warp*/, int lane, int sides) {
  const Mask below = lane_bit(lane) - 1;
  return ((sides & 1) != 0 ? below : 0) | ((sides & 2) != 0 ? lane_bit(lane) : 0) |
         ((sides & 4) != 0 ? ~below << 1 : 0);
}

struct Special {
  std::string_view name;
  Handler read;
  u8 variant = 0;
  bool differs_on_a_gpu = false;
};

constexpr Special kSpecials[] = {
    {"%tid.x", read_special<thread_index>, 0},
    {"%tid.y", read_special<thread_index>, 1},
    {"%tid.z", read_special<thread_index>, 2},
    {"%ntid.x", read_special<block_size>, 0},
    {"%ntid.y", read_special<block_size>, 1},
    {"%ntid.z", read_special<block_size>, 2},
    {"%ctaid.x", read_special<block_index>, 0},
    {"%ctaid.y", read_special<block_index>, 1},
    {"%ctaid.z", read_special<block_index>, 2},
    {"%nctaid.x", read_special<grid_size>, 0},
    {"%nctaid.y", read_special<grid_size>, 1},
    {"%nctaid.z", read_special<grid_size>, 2},
    {"%laneid", read_special<lane_index>},
    {"%lanemask_lt", read_special<lane_mask>, 1},
    {"%lanemask_eq", read_special<lane_mask>, 2},
    {"%lanemask_le", read_special<lane_mask>, 3},
    {"%lanemask_gt", read_special<lane_mask>, 4},
    {"%lanemask_ge", read_special<lane_mask>, 6},
    {"%dynamic_smem_size", read_special<dynamic_shared_bytes>},
    {"%envreg1", read_special<grid_workspace>, 0},
    {"%envreg2", read_special<grid_workspace>, 1},
    {"%envreg", read_special<grid_workspace>, 2, true},
    {"%reserved_smem_offset_begin", read_special<reserved_shared>, 0},
    {"%reserved_smem_offset_0", read_special<reserved_shared>, 0},
    {"%reserved_smem_offset_1", read_special<reserved_shared>, 1},
    {"%reserved_smem_offset_end", read_special<reserved_shared>, 16},
    {"%reserved_smem_offset_cap", read_special<reserved_shared>, 16},
    {"%warpid", read_special<warp_index>, 0, true},
    {"%clock", read_special<steps_so_far>, 0, true},
    {"%clock64", read_special<steps_so_far>, 0, true},
    {"%globaltimer", read_special<steps_so_far>, 0, true},
};

const Special* special_named(std::string_view name) {
  const auto* found = std::ranges::find(kSpecials, name, &Special::name);
  if (found == std::end(kSpecials) && name.starts_with("%envreg")) return special_named("%envreg");
  return found == std::end(kSpecials) ? nullptr : found;
}

u64 read_value(Warp& warp, Actor actor, Place place, int size) {
  Datum datum;
  read(warp, actor, place, size, datum);
  return datum.value(0, size);
}

// Its sources are the local addresses of __assertfail's message, file and line.
void fail_assertion(Warp& warp, const Op& op, Mask lanes) {
  const Actor actor = warp.actor(first_lane(lanes), op);
  const auto argument = [&](int i, int size) {
    return read_value(warp, actor, {StateSpace::Local, warp[op.source(i)][0]}, size);
  };
  const auto text = [&](int i) {
    const Place start = place_of(StateSpace::Generic, argument(i, 8));
    std::string found;
    while (const u64 c = found.size() < kLongestMessage ? read_value(warp, actor, start + found.size(), 1) : 0) {
      found += c < ' ' || c > '~' ? '?' : static_cast<char>(c);
    }
    return found;
  };
  const std::string file = text(1);
  warp.machine.findings.end_launch(
      FaultKind::Trap, actor,
      fmt::format("the assertion `{}` failed ({}:{})", text(0), file.substr(file.rfind('/') + 1), argument(2, 4)));
}

void return_zero(Warp& warp, const Op& op, Mask lanes) {
  for (const int lane : LanesOf{lanes})
    write(warp, warp.actor(lane, op), {StateSpace::Local, warp[op.source(0)][lane]}, 4, Datum{});
}

void decode_trap(Instruction& in) {
  in.expect_operands(0);
  in.execute(trap, {}, {});
}

constexpr Mnemonic kMnemonics[] = {{"trap", decode_trap}, {"brkpt", decode_trap}};

}  // namespace runtime

std::span<const Mnemonic> system_mnemonics() { return runtime::kMnemonics; }

bool is_special_register(std::string_view name) { return runtime::special_named(name) != nullptr; }

bool is_reserved_register(std::string_view name) {
  constexpr std::string_view kStems[] = {"%tid",           "%ntid",       "%ctaid",     "%nctaid",       "%nwarpid",
                                         "%smid",          "%nsmid",      "%gridid",    "%cluster",      "%ncluster",
                                         "%is_explicit",   "%clock",      "%pm",        "%envreg",       "%globaltimer",
                                         "%reserved_smem", "%total_smem", "%aggr_smem", "%current_graph"};
  return std::ranges::any_of(kStems, [&](std::string_view stem) { return name.starts_with(stem); });
}

Slot special_register(Instruction& in, std::string_view name) {
  const runtime::Special& special = *runtime::special_named(name);
  if (special.differs_on_a_gpu) in.remark(Remark::Kind::Machine);
  const Slot value = in.temporary(64);
  in.execute(special.read, {value}, {}, {.variant = special.variant});
  return value;
}

bool call_system(Instruction& in, std::string_view function, std::span<const Symbol> arguments) {
  const auto address = [&](std::size_t i) { return in.constant(arguments[i].address); };
  if (function == "__assertfail" && arguments.size() == 5) {
    in.execute(runtime::fail_assertion, {}, {address(0), address(1), address(2)});
    return true;
  }
  if (function != "vprintf" || arguments.size() != 3) return false;
  in.remark(Remark::Kind::Printf);
  in.execute(runtime::return_zero, {}, {address(0)});
  return true;
}

void note_remark(Warp& warp, const Op& op, Mask /*lanes*/) { warp.machine.remarked[op.immediate] = true; }

void trap(Warp& warp, const Op& op, Mask lanes) {
  warp.machine.findings.end_launch(FaultKind::Trap, warp.actor(first_lane(lanes), op), {});
}

}  // namespace tile_verify::ptx
