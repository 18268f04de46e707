// Compilers emit thousands of virtual registers, few of them live at once. Sharing keeps a warp in the CPU's cache.
#include "decode/builder.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <queue>

namespace tile_verify::ptx {
namespace {

constexpr std::uint32_t kNowhere = std::numeric_limits<std::uint32_t>::max();
constexpr std::uint32_t kMostRegisters = 1 << 16;

struct BasicBlock {
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  std::vector<std::uint32_t> predecessors;
};

struct Lifetime {
  std::uint32_t first = kNowhere;
  std::uint32_t last = 0;
  std::vector<std::uint32_t> written_in;     // Blocks.
  std::vector<std::uint32_t> read_first_in;  // Blocks that read it before they write it.
  bool live_at_start = false;

  void cover(std::uint32_t op) {
    first = std::min(first, op);
    last = std::max(last, op);
  }
};

bool has_target(const Op& op) { return op.kind == OpKind::Jump || op.kind == OpKind::Branch; }

std::vector<BasicBlock> basic_blocks(const std::vector<Op>& ops) {
  std::vector<bool> leads(ops.size() + 1);
  leads[0] = true;
  for (std::size_t i = 0; i < ops.size(); ++i) {
    if (has_target(ops[i])) leads[ops[i].immediate] = true;
    if (has_target(ops[i]) || ops[i].kind == OpKind::Exit) leads[i + 1] = true;
  }
  std::vector<BasicBlock> blocks;
  std::vector<std::uint32_t> block_of(ops.size());
  for (std::uint32_t i = 0; i < ops.size(); ++i) {
    if (leads[i]) blocks.push_back({.first = i});
    blocks.back().last = i;
    block_of[i] = static_cast<std::uint32_t>(blocks.size() - 1);
  }
  for (std::uint32_t b = 0; b < blocks.size(); ++b) {
    const Op& end = ops[blocks[b].last];
    if (has_target(end)) blocks[block_of[end.immediate]].predecessors.push_back(b);
    if (end.kind != OpKind::Jump && end.kind != OpKind::Exit) blocks[b + 1].predecessors.push_back(b);
  }
  return blocks;
}

std::vector<Lifetime> uses_of(const std::vector<Op>& ops, const std::vector<BasicBlock>& blocks, std::size_t count) {
  std::vector<Lifetime> lifetimes(count);
  const auto ends_in = [](const auto& list, std::uint32_t block) { return !list.empty() && list.back() == block; };
  for (std::uint32_t b = 0; b < blocks.size(); ++b) {
    for (std::uint32_t i = blocks[b].first; i <= blocks[b].last; ++i) {
      for (const Slot source : ops[i].sources()) {
        if (is_constant(source)) continue;
        Lifetime& life = lifetimes[index_of(source)];
        life.cover(i);
        if (!ends_in(life.written_in, b) && !ends_in(life.read_first_in, b)) life.read_first_in.push_back(b);
      }
      for (const Slot result : ops[i].results()) {
        Lifetime& life = lifetimes[index_of(result)];
        life.cover(i);
        if (!ends_in(life.written_in, b)) life.written_in.push_back(b);
      }
    }
  }
  return lifetimes;
}

// Walks back from each read to the writes that reach it.
void extend_over_paths(std::vector<Lifetime>& lifetimes, const std::vector<BasicBlock>& blocks) {
  std::vector<std::uint32_t> writes(blocks.size(), kNowhere);
  std::vector<std::uint32_t> seen(blocks.size(), kNowhere);
  for (std::uint32_t r = 0; r < lifetimes.size(); ++r) {
    Lifetime& life = lifetimes[r];
    for (const std::uint32_t b : life.written_in) writes[b] = r;
    for (std::vector<std::uint32_t>& live_in = life.read_first_in; !live_in.empty();) {
      const std::uint32_t b = live_in.back();
      live_in.pop_back();
      if (std::exchange(seen[b], r) == r) continue;
      life.cover(blocks[b].first);
      life.live_at_start |= b == 0;
      for (const std::uint32_t before : blocks[b].predecessors) {
        life.cover(blocks[before].last);
        if (writes[before] != r) live_in.push_back(before);
      }
    }
  }
}

std::vector<Slot> linear_scan(const std::vector<Lifetime>& lifetimes, Program& program) {
  std::vector<std::uint32_t> by_start(lifetimes.size());
  std::iota(by_start.begin(), by_start.end(), 0);
  std::ranges::sort(by_start, {}, [&](std::uint32_t r) { return lifetimes[r].first; });
  using Tenant = std::pair<std::uint32_t, Slot>;  // By its last operation.
  std::priority_queue<Tenant, std::vector<Tenant>, std::greater<>> taken;
  std::vector<Slot> vacant;
  std::vector<Slot> slots(lifetimes.size());
  for (const std::uint32_t r : by_start) {
    const Lifetime& life = lifetimes[r];
    if (life.first == kNowhere) break;
    for (; !taken.empty() && taken.top().first < life.first; taken.pop()) vacant.push_back(taken.top().second);
    if (vacant.empty()) vacant.push_back(Slot{program.registers++});
    slots[r] = vacant.back();
    vacant.pop_back();
    taken.emplace(life.last, slots[r]);
    if (life.live_at_start) program.read_before_written.push_back(slots[r]);
  }
  return slots;
}

}  // namespace

void allocate_registers(Program& program, std::size_t virtual_registers) {
  const std::vector<BasicBlock> blocks = basic_blocks(program.ops);
  std::vector<Lifetime> lifetimes = uses_of(program.ops, blocks, virtual_registers);
  extend_over_paths(lifetimes, blocks);
  const std::vector<Slot> slots = linear_scan(lifetimes, program);
  if (program.registers > kMostRegisters) throw Unsupported("the kernel keeps over 65,536 registers live at once");
  for (Op& op : program.ops) {
    for (Slot& slot : op.slots) {
      if (!is_constant(slot)) slot = slots[index_of(slot)];
    }
  }
}

}  // namespace tile_verify::ptx
