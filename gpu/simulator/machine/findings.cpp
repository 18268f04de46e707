#include "machine/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify::ptx {
namespace {

constexpr std::ptrdiff_t kMostOfAKind = 4;
constexpr std::size_t kMostSuspects = 1 << 19;
constexpr std::uint64_t kMostFaults = 1 << 20;  // A runaway loop would otherwise take minutes to reach the step limit.

std::string_view phrase_of(Use use) {
  return use == Use::Output ? "an output" : use == Use::Address ? "an address" : "a branch";
}

std::string in_parentheses(const Dim3& at) { return fmt::format("({}, {}, {})", at[0], at[1], at[2]); }

}  // namespace

Dim3 position_in(const Dim3& size, std::uint64_t index) {
  return {static_cast<std::uint32_t>(index % size[0]), static_cast<std::uint32_t>(index / size[0] % size[1]),
          static_cast<std::uint32_t>(index / size[0] / size[1])};
}

ThreadId Findings::thread_id(Stamp stamp) const {
  return {position_in(shape_.grid, clock_.block_of(stamp)), position_in(shape_.block, stamp.thread)};
}

std::uint64_t Findings::line_of(Actor actor) const {
  const Site& site = program_.sites[actor.site];
  return site.own.line != 0 ? (std::uint64_t{site.own.file} + 1) << 32 | site.own.line : site.ptx_line;
}

bool Findings::is_news(FaultKind kind, Actor actor, const Spot& spot) {
  std::ptrdiff_t of_this_kind = 0;
  for (Entry& entry : entries_) {
    if (entry.fault.kind != kind) continue;
    if (entry.line == line_of(actor) && entry.buffer == spot.buffer) {
      ++entry.count;
      return false;
    }
    ++of_this_kind;
  }
  return of_this_kind < kMostOfAKind;
}

void Findings::add(FaultKind kind, Actor actor, const Spot& spot, std::string_view detail) {
  const Site& site = program_.sites[actor.site];
  Fault fault{.kind = kind,
              .thread = thread_id(clock_.stamp(actor)),
              .source = program_.source_of(actor.site),
              .detail = std::string(site.opcode)};
  if (const std::string_view header = program_.module->source_file(site.innermost.file);
      site.innermost.file != site.own.file && !header.empty()) {
    fault.detail += fmt::format(" from {}:{}", header, site.innermost.line);
  }
  if (!spot.variable.empty()) fault.detail += fmt::format(" in {}", spot.variable);
  if (spot.bytes != 0) {
    fault.access = Access{std::string(spot.buffer), spot.offset, spot.bytes, static_cast<Index>(spot.buffer_size)};
    if (spot.buffer.empty()) fault.detail += fmt::format(" at address {:#x}", static_cast<std::uint64_t>(spot.offset));
  }
  if (!detail.empty()) fault.detail += fmt::format(": {}", detail);
  entries_.push_back({std::move(fault), line_of(actor), spot.buffer});
}

void Findings::count_fault() {
  if (++fault_count_ == kMostFaults) throw LaunchEnded{};
}

void Findings::report(FaultKind kind, Actor actor, const Spot& spot, std::string_view detail) {
  if (is_news(kind, actor, spot)) add(kind, actor, spot, detail);
  count_fault();
}

void Findings::report_race(FaultKind kind, Actor actor, const Spot& spot, Stamp rival, std::string_view verb) {
  if (is_news(kind, actor, spot)) {
    const ThreadId other = thread_id(rival);
    const std::string block = clock_.in_this_block(rival) ? "" : " of block " + in_parentheses(other.block);
    add(kind, actor, spot,
        fmt::format("thread {}{} {} ({})", in_parentheses(other.thread), block, verb, program_.describe(rival.site)));
  }
  count_fault();
}

void Findings::end_launch(FaultKind kind, Actor actor, std::string_view detail) {
  add(kind, actor, {}, detail);
  throw LaunchEnded{};
}

Origin Findings::suspect(FaultKind kind, Actor actor, const Spot& spot, std::string_view cause) {
  const auto next = static_cast<Origin>(suspects_.size() + 1);
  if (suspects_.size() >= kMostSuspects) {
    const auto [known, is_new] = overflow_.try_emplace(actor.site * 2 + (kind == FaultKind::StrayRead ? 1 : 0), next);
    if (!is_new) return known->second;
  }
  suspects_.push_back({kind, actor, spot, cause});
  return next;
}

Origin Findings::merge(Origin a, Origin b) {
  if (a == Origin::None || a == b) return b;
  // With no room for a merger, a use still blames one of the two.
  if (b == Origin::None || suspects_.size() >= kMostSuspects) return a;
  suspects_.push_back({.parts = {a, b}});
  return static_cast<Origin>(suspects_.size());
}

void Findings::use(Origin origin, Use how, Actor user) {
  count_fault();
  for (std::vector<Origin> open{origin}; !open.empty();) {
    Suspect& used = suspect_at(open.back());
    open.pop_back();
    if (std::exchange(used.used, true)) continue;
    if (used.parts[0] != Origin::None) {
      open.insert(open.end(), used.parts.rbegin(), used.parts.rend());
    } else if (is_news(used.kind, used.actor, used.spot)) {
      add(used.kind, used.actor, used.spot,
          fmt::format("{}{}the value reached {} ({})", used.cause, used.cause.empty() ? "" : ", and ", phrase_of(how),
                      program_.describe(user.site)));
    }
  }
}

void Findings::end_block() {
  for (const Suspect& each : suspects_) {
    const bool is_discarded = each.kind == FaultKind::StrayRead && !each.used && each.parts[0] == Origin::None;
    if (is_discarded && is_news(FaultKind::DiscardedRead, each.actor, each.spot)) {
      add(FaultKind::DiscardedRead, each.actor, each.spot, "the stray bytes reached no output, address or branch");
    }
  }
  suspects_.clear();
  overflow_.clear();
}

std::vector<Fault> Findings::faults() const {
  std::vector<Fault> found;
  for (const Entry& entry : entries_) {
    found.push_back(entry.fault);
    if (entry.count > 1) found.back().detail += fmt::format("; {} more like it", entry.count - 1);
  }
  // A contract may allow discarded reads, so they never come before a fault that counts.
  std::ranges::stable_partition(found, [](const Fault& fault) { return fault.kind != FaultKind::DiscardedRead; });
  return found;
}

}  // namespace tile_verify::ptx
