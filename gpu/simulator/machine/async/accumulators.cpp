#include "machine/async/accumulators.hpp"

#include "machine/warp.hpp"

#include <fmt/format.h>

namespace tile_verify::ptx {

void Accumulators::issue(const Program& program, const Op& product) {
  marks_.resize(program.registers);
  issued_ = committed_ + 1;
  for (const Slot slot : product.results()) marks_[index_of(slot)] = {issued_, product.site};
}

void Accumulators::check(Warp& warp, const Op& next, Mask lanes) {
  const Program& program = warp.machine.program;
  // A product's first sources are its own accumulators.
  const bool is_product = next.kind == OpKind::Collective && program.sites[next.site].opcode.starts_with("wgmma");
  Mark newest;
  for (const Slot slot : next.sources().subspan(is_product ? next.result_count : 0)) {
    if (!is_constant(slot) && marks_[index_of(slot)].group > newest.group) newest = marks_[index_of(slot)];
  }
  const bool only_moves = next.kind == OpKind::Compute && next.rule.flow == Flow::Bitwise;
  if (newest.group > completed_ && !only_moves) {
    warp.machine.findings.report(
        FaultKind::StageNotAwaited, warp.actor(first_lane(lanes), next), {},
        fmt::format("it uses an accumulator of {}, and no wgmma.wait_group has waited for that",
                    program.describe(newest.site)));
  }
  for (const Slot slot : next.results()) marks_[index_of(slot)] = only_moves ? newest : Mark{};
}

}  // namespace tile_verify::ptx
