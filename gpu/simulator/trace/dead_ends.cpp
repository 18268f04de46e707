#include "trace/dead_ends.hpp"

namespace tile_verify::ptx {

std::vector<DeadEndNodes> dead_ends_of(const Tracer& tracer, std::set<TracedBlock> blocks, simulator::Range output,
                                       std::uint32_t store) {
  constexpr std::size_t kMost = 1 << 14;
  constexpr std::uint32_t kReachesOutput = UINT32_MAX;
  std::vector<std::uint32_t> last_use(tracer.node_count());
  for (std::uint32_t number = tracer.node_count() - 1; number > 0; --number) {
    const TraceNode& node = tracer.node(number);
    std::uint32_t& own = last_use[number];
    if (is_an_instruction(node)) own = std::max(own, number);
    if (node.kind == TraceNode::Kind::Store && node.operands[0] - output.address < output.size) {
      const bool is_overwritten =
          number < store && node.operands[0] == tracer.node(store).operands[0] && node.size <= tracer.node(store).size;
      if (is_overwritten) {
        blocks.insert({&tracer.launch_of(number), node.actor.block});
      } else {
        own = kReachesOutput;
      }
    }
    for (const Origin input : node.inputs) last_use[node_of(input)] = std::max(last_use[node_of(input)], own);
  }
  std::vector<DeadEndNodes> found;
  for (std::uint32_t number = 1; number < tracer.node_count() && found.size() < kMost; ++number) {
    const TraceNode& node = tracer.node(number);
    if (node.kind == TraceNode::Kind::Load && last_use[number] != kReachesOutput &&
        blocks.contains({&tracer.launch_of(number), node.actor.block}))
      found.push_back({number, last_use[number]});
  }
  return found;
}

}  // namespace tile_verify::ptx
