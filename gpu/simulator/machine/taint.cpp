// How suspect bits pass through an operation.
#include "machine/warp.hpp"
#include "trace/tracer.hpp"

namespace tile_verify::ptx {
namespace {

constexpr int kComputeSources = 3;

// A bit of the result is suspect if it changes with the suspect bits. Each depends on one bit of each source at most,
// so it is enough to try each source's suspect bits all clear and all set.
Lanes bits_that_vary(const Warp& warp, const Op& op, Mask lanes) {
  Lanes first{};
  Lanes varying{};
  std::array<Lanes, kComputeSources> sources{};
  unsigned tainted = 0;
  for (int s = 0; s < kComputeSources; ++s) tainted |= (warp.tainted_lanes(op.source(s)) & lanes) != 0 ? 1U << s : 0;
  for (unsigned trial = 0; trial <= tainted; ++trial) {
    if ((trial & ~tainted) != 0) continue;
    for (int s = 0; s < kComputeSources; ++s) {
      for (const int lane : LanesOf{lanes}) {
        const std::uint64_t suspect = warp.taint(op.source(s), lane).bits;
        sources[s][lane] = (warp[op.source(s)][lane] & ~suspect) | ((trial >> s & 1) != 0 ? suspect : 0);
      }
    }
    Lanes result;
    op.rule.compute(trial == 0 ? first : result, sources[0], sources[1], sources[2], lanes, op.mode);
    for (const int lane : LanesOf{trial == 0 ? 0 : lanes}) varying[lane] |= result[lane] ^ first[lane];
  }
  return varying;
}

}  // namespace

void Warp::set_taint(Slot slot, int lane, Taint suspect) {
  if (suspect.bits == 0) return clear_taint(slot, lane_bit(lane));
  if (!std::exchange(is_tainted_, true)) {
    tainted_lanes_.resize(machine.program.registers + kSpareRegisters);
    taints_.resize(tainted_lanes_.size());
  }
  tainted_lanes_[index_of(slot)] |= lane_bit(lane);
  taints_[index_of(slot)][lane] = suspect;
}

void Warp::unset(Slot slot) {
  const Taint unwritten{~std::uint64_t{0}, Origin::UnsetRegister};
  set_taint(slot, 0, unwritten);
  tainted_lanes_[index_of(slot)] = kAllLanes;
  taints_[index_of(slot)].fill(unwritten);
  for (std::uint64_t& value : writable(slot)) value = machine.garbage();
}

void Warp::blame(Slot slot, Mask lanes, Use how, const Op& op) {
  for (const int lane : LanesOf{lanes}) machine.findings.use(taint(slot, lane).origin, how, actor(lane, op));
}

void Warp::propagate_taint(const Op& op, Mask touched) {
  if (machine.tracer) return machine.tracer->compute(*this, op, touched);
  const Lanes varying = op.rule.flow == Flow::Bitwise ? bits_that_vary(*this, op, touched) : Lanes{};
  Origin unset_here = Origin::None;
  for (const int lane : LanesOf{touched}) {
    std::uint64_t any = 0;
    bool steered = op.rule.flow == Flow::Whole;
    for (int s = 0; s < kComputeSources; ++s) {
      any |= taint(op.source(s), lane).bits;
      steered |= (op.rule.steering >> s & 1) != 0 && taint(op.source(s), lane).bits != 0;
    }
    Taint result{steered ? ~std::uint64_t{0} : op.rule.flow == Flow::Upward ? any | -any : varying[lane]};
    result.bits &= low_bits(op.result_bits);
    for (int s = 0; s < kComputeSources && result.bits != 0; ++s) {
      Origin origin = taint(op.source(s), lane).origin;
      if (origin == Origin::UnsetRegister) {
        if (unset_here == Origin::None) unset_here = machine.findings.suspect_register(actor(lane, op));
        origin = unset_here;
      }
      result.origin = machine.findings.merge(result.origin, origin);
    }
    if (steered || op.rule.flow != Flow::Bitwise) result.origin = computed(result.origin);
    set_taint(op.result(0), lane, result);
  }
}

}  // namespace tile_verify::ptx
