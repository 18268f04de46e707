// Special registers.
#include "decode/variables.hpp"
#include "instructions/lanewise.hpp"
#include "machine/cluster.hpp"

#include <algorithm>

namespace tile_verify::ptx {
namespace specials {

using Reader = u64 (*)(const Warp& warp, int lane, int axis);

template <Reader Read>
void read_special(Warp& warp, const Op& op, Mask lanes) {
  Lanes& result = warp.writable(op.result(0));
  const int variant = op.mode.variant;
  Lanes values;  // The result might be what the reader looks at, for all that the compiler knows.
  for_lanes(lanes, [&](int lane) { values[lane] = Read(warp, lane, variant); });
  for_lanes(lanes, [&](int lane) { result[lane] = values[lane]; });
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
u64 total_shared_bytes(const Warp& warp, int /*lane*/, int with_reserved) {
  const Machine& machine = warp.machine;
  const u64 unit = machine.gpu.architecture >= 80 ? 128 : 256;
  const u64 reserved = with_reserved != 0 ? machine.gpu.reserved_shared_bytes : 0;
  return aligned_up(machine.program.shared_bytes + machine.launch.shape.shared_bytes, unit) + reserved;
}
u64 steps_so_far(const Warp& warp, int /*lane*/, int shift) { return warp.machine.warp_instructions >> shift; }

u64 multiprocessors(const Warp& warp, int /*lane*/, int /*axis*/) { return warp.machine.gpu.multiprocessors; }
u64 multiprocessor(const Warp& warp, int /*lane*/, int /*axis*/) {
  return warp.block().order.id % warp.machine.gpu.multiprocessors;
}
u64 warp_slots(const Warp& warp, int /*lane*/, int /*axis*/) {
  return warp.machine.gpu.threads_per_multiprocessor / kWarpSize;
}
u64 fixed(const Warp& /*warp*/, int /*lane*/, int value) { return value; }

u64 cluster_size(const Warp& warp, int /*lane*/, int axis) { return warp.machine.clusters.shape[axis]; }
u64 cluster_index(const Warp& warp, int lane, int axis) {
  return block_index(warp, lane, axis) / cluster_size(warp, lane, axis);
}
u64 cluster_count(const Warp& warp, int lane, int axis) {
  return grid_size(warp, lane, axis) / cluster_size(warp, lane, axis);
}
u64 place_in_cluster(const Warp& warp, int lane, int axis) {
  return block_index(warp, lane, axis) % cluster_size(warp, lane, axis);
}
u64 rank_in_cluster(const Warp& warp, int /*lane*/, int /*axis*/) { return warp.block().rank; }
u64 ranks_in_cluster(const Warp& warp, int /*lane*/, int /*axis*/) { return warp.block().cluster.size(); }
u64 has_cluster(const Warp& warp, int /*lane*/, int /*axis*/) {
  return warp.machine.program.entry->required_cluster || !warp.machine.clusters.are_single() ? 1 : 0;
}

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
    {"%clusterid.x", read_special<cluster_index>, 0},
    {"%clusterid.y", read_special<cluster_index>, 1},
    {"%clusterid.z", read_special<cluster_index>, 2},
    {"%nclusterid.x", read_special<cluster_count>, 0},
    {"%nclusterid.y", read_special<cluster_count>, 1},
    {"%nclusterid.z", read_special<cluster_count>, 2},
    {"%cluster_ctaid.x", read_special<place_in_cluster>, 0},
    {"%cluster_ctaid.y", read_special<place_in_cluster>, 1},
    {"%cluster_ctaid.z", read_special<place_in_cluster>, 2},
    {"%cluster_nctaid.x", read_special<cluster_size>, 0},
    {"%cluster_nctaid.y", read_special<cluster_size>, 1},
    {"%cluster_nctaid.z", read_special<cluster_size>, 2},
    {"%cluster_ctarank", read_special<rank_in_cluster>},
    {"%cluster_nctarank", read_special<ranks_in_cluster>},
    {"%is_explicit_cluster", read_special<has_cluster>},
    {"%laneid", read_special<lane_index>},
    {"%lanemask_lt", read_special<lane_mask>, 1},
    {"%lanemask_eq", read_special<lane_mask>, 2},
    {"%lanemask_le", read_special<lane_mask>, 3},
    {"%lanemask_gt", read_special<lane_mask>, 4},
    {"%lanemask_ge", read_special<lane_mask>, 6},
    {"%dynamic_smem_size", read_special<dynamic_shared_bytes>},
    {"%total_smem_size", read_special<total_shared_bytes>, 0},
    {"%aggr_smem_size", read_special<total_shared_bytes>, 1},
    {"%nsmid", read_special<multiprocessors>},
    {"%nwarpid", read_special<warp_slots>},
    {"%envreg1", read_special<grid_workspace>, 0},
    {"%envreg2", read_special<grid_workspace>, 1},
    {"%envreg", read_special<grid_workspace>, 2, true},
    {"%reserved_smem_offset_begin", read_special<reserved_shared>, 0},
    {"%reserved_smem_offset_0", read_special<reserved_shared>, 0},
    {"%reserved_smem_offset_1", read_special<reserved_shared>, 1},
    {"%reserved_smem_offset_end", read_special<reserved_shared>, 16},
    {"%reserved_smem_offset_cap", read_special<reserved_shared>, 16},
    {"%warpid", read_special<warp_index>, 0, true},
    {"%smid", read_special<multiprocessor>, 0, true},
    {"%gridid", read_special<fixed>, 1, true},
    {"%clock_hi", read_special<steps_so_far>, 32, true},
    {"%globaltimer_lo", read_special<steps_so_far>, 0, true},
    {"%globaltimer_hi", read_special<steps_so_far>, 32, true},
    {"%clock", read_special<steps_so_far>, 0, true},
    {"%clock64", read_special<steps_so_far>, 0, true},
    {"%globaltimer", read_special<steps_so_far>, 0, true},
};

const Special* special_named(std::string_view name) {
  const auto* found = std::ranges::find(kSpecials, name, &Special::name);
  if (found == std::end(kSpecials) && name.starts_with("%envreg")) return special_named("%envreg");
  return found == std::end(kSpecials) ? nullptr : found;
}

}  // namespace specials

bool is_special_register(std::string_view name) { return specials::special_named(name) != nullptr; }

bool is_reserved_register(std::string_view name) {
  constexpr std::string_view kStems[] = {"%tid",      "%ntid", "%ctaid",        "%nctaid",       "%cluster",
                                         "%ncluster", "%pm",   "%perctamemory", "%current_graph"};
  return std::ranges::any_of(kStems, [&](std::string_view stem) { return name.starts_with(stem); });
}

Slot special_register(Instruction& in, std::string_view name) {
  const specials::Special& special = *specials::special_named(name);
  if (special.differs_on_a_gpu) in.remark(Remark::Kind::Machine);
  const Slot value = in.temporary(64);
  in.execute(special.read, {value}, {}, {.variant = special.variant});
  return value;
}

}  // namespace tile_verify::ptx
