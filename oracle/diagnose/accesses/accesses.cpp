#include "accesses/accesses.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "accesses/strays.hpp"
#include "case/outputs.hpp"
#include "diagnose/words.hpp"
#include "model/parts.hpp"
#include "model/tensor.hpp"
#include "support/integers.hpp"
#include "support/text.hpp"
#include "walk/walk_causes.hpp"

namespace tile_verify::diagnosis {
namespace {

constexpr std::size_t kMostFaultsShown = 3;

// "stray read   4 bytes at table byte 32, just past the end of its 32 bytes"
std::string fault_headline(const Fault& fault) {
  return std::string(tile_verify::name_of(fault.kind)) + (fault.access ? "   " + access_text(*fault.access) : "");
}

bool is_same_site(const Fault& a, const Fault& b) {
  const auto buffer = [](const Fault& fault) { return fault.access ? fault.access->buffer : ""; };
  return a.kind == b.kind && a.source == b.source && buffer(a) == buffer(b);
}

// An access of one value is no vector, and its misalignment says nothing of the cause.
Suspects causes_of_misalignment(const Case& c, const Access& access) {
  if (c.space.axes.empty()) return {};
  Index value_bytes = access.buffer == output_buffer_name(c) ? output_element_bytes(c) : 0;
  model::for_each_tensor(c, [&](const Tensor& tensor, const model::Path&) {
    if (c.buffer(tensor.buffer).name == access.buffer && (value_bytes == 0 || value_bytes * 8 > bits_of(tensor.type)))
      value_bytes = ceil_div(bits_of(tensor.type), 8);
  });
  if (value_bytes == 0 || access.bytes <= value_bytes || access.offset % value_bytes != 0) return {};
  return {
      {Cause::MisalignedVector, fmt::format("a vector of {} bytes starts {} past a multiple of its size: its address "
                                            "is wrong, or it needs narrower accesses",
                                            access.bytes, count_text(floor_mod(access.offset, access.bytes), "byte"))}};
}

// A spare worker takes part in barriers, and in nothing else.
bool is_spare_workers(const Case& c, const Fault& fault) {
  if (!fault.thread || c.levels.empty() || fault.kind == FaultKind::StepLimit) return false;
  const auto& [block, thread] = *fault.thread;
  return is_spare(c, {block, thread[1], c.levels[0].scope == Scope::Unit ? thread[0] : 0});
}

Suspects causes_of_faults(const Case& c, std::span<const Fault> faults, const Evidence* evidence) {
  const auto has = [&](FaultKind kind) { return std::ranges::count(faults, kind, &Fault::kind) > 0; };
  const Fault& first = faults[0];
  // Where the reader happens to run before the writer, a race first shows as a read of nothing.
  const bool reads_nothing =
      first.kind == FaultKind::UninitializedRead && first.access && first.access->buffer == "shared";
  if (first.kind == FaultKind::StageNotAwaited || (reads_nothing && has(FaultKind::StageNotAwaited)))
    return {{Cause::MissingWait,
             "shared memory was used while a cp.async to it was in flight: it needs a wait, and then a barrier"}};
  if (first.kind == FaultKind::SharedRace || (reads_nothing && has(FaultKind::SharedRace)))
    return {{Cause::MissingBarrier,
             "two threads use the same shared bytes, and no barrier that both take part in lies between"}};
  if (first.kind == FaultKind::StuckBarrier)
    return {{Cause::DivergentBarrier, "a barrier is reached by only some of the threads that it waits for"}};
  if (std::ranges::all_of(faults, [&](const Fault& fault) { return is_spare_workers(c, fault); }))
    return {
        {Cause::SpareWorker, "that thread is a spare worker: the launch has no tile for it, and it was not masked"}};
  if (!first.access || model::has_gathered_tensor(c)) return {};
  switch (first.kind) {
    case FaultKind::Misaligned: return causes_of_misalignment(c, *first.access);
    case FaultKind::StrayRead:
    case FaultKind::DiscardedRead: return causes_of_stray_read(c, *first.access, evidence);
    case FaultKind::StrayWrite:
    case FaultKind::OutputRace: return causes_of_stray_store(c, *first.access, evidence);
    default: return {};
  }
}

}  // namespace

std::vector<ReportLine> fault_lines(std::span<const Fault> faults) {
  std::vector<const Fault*> shown;
  std::vector<ReportLine> lines;
  for (const Fault& fault : faults) {
    const auto same = [&](const Fault* earlier) { return is_same_site(*earlier, fault); };
    if (shown.size() == kMostFaultsShown || std::ranges::any_of(shown, same)) continue;
    shown.push_back(&fault);
    lines.push_back({"", fault_headline(fault)});
    if (std::string actor = actor_text(fault); !actor.empty()) lines.push_back({"by", std::move(actor)});
    if (!fault.detail.empty()) lines.push_back({"detail", fault.detail});
  }
  if (const Index more = std::ssize(faults) - std::ssize(shown); more > 0)
    lines.push_back({"also", "at least " + count_text(more, "more fault")});
  return lines;
}

Part diagnose_accesses(const Case& c, std::span<const Fault> faults, const Evidence* evidence) {
  Part part{.lines = fault_lines(faults), .suspects = causes_of_faults(c, faults, evidence)};
  if (std::ranges::count(faults, FaultKind::DiscardedRead, &Fault::kind) == std::ssize(faults))
    part.remedies.push_back(
        {"contract",
         R"("contract": {"discarded_reads": true} would allow this, if the memory there is always mapped)"});
  return part;
}

}  // namespace tile_verify::diagnosis
