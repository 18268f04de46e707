#include "machine/findings.hpp"

#include "memory/transfers.hpp"
#include "trace/tracer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify::ptx {
namespace {

std::string_view phrase_of(Use use) {
  switch (use) {
    case Use::Output: return "an output";
    case Use::Address: return "an address";
    case Use::Branch: return "a branch";
    default: return "a compare-and-swap";
  }
}

std::string in_parentheses(const Dim3& at) { return fmt::format("({}, {}, {})", at[0], at[1], at[2]); }

}  // namespace

Dim3 position_in(const Dim3& size, std::uint64_t index) {
  return {static_cast<std::uint32_t>(index % size[0]), static_cast<std::uint32_t>(index / size[0] % size[1]),
          static_cast<std::uint32_t>(index / size[0] / size[1])};
}

Findings::Findings(const Program& program, const Shape& shape, simulator::CallId call, Tracer* tracer)
    : program_(program), shape_(shape), call_(call), tracer_(tracer) {
  settle_suspects();
}

ThreadId thread_id(const Shape& shape, Actor actor) {
  return {position_in(shape.grid, actor.block), position_in(shape.block, actor.thread)};
}

// If so, the caller adds its finding next.
bool Findings::is_news(FaultKind kind, Actor actor, const Spot& spot, std::uint64_t count) {
  count_ += count;
  const Site& site = program_.sites[actor.site];
  const std::uint64_t line =
      site.own.line != 0 ? (std::uint64_t{site.own.file} + 1) << 32 | site.own.line : site.ptx_line;
  const auto [place, is_new] = places_.try_emplace({kind, line, spot.area, spot.buffer}, found_.size());
  if (!is_new) found_[place->second].fault.count += static_cast<Index>(count);
  return is_new;
}

std::string Findings::describe(const Suspect& suspect) const {
  if (!suspect.rival) return std::string(suspect.cause);
  const Rival& rival = *suspect.rival;
  if (rival.footprint) return describe_rival(*rival.footprint->work, rival.footprint->touch);
  const ThreadId other = thread_id(shape_, rival.actor);
  const std::string block = rival.actor.block == suspect.actor.block ? "" : " of block " + in_parentheses(other.block);
  return fmt::format("thread {}{} {} ({})", in_parentheses(other.thread), block, rival.verb,
                     program_.describe(rival.actor.site));
}

std::string Findings::describe_use(const Suspect& suspect, Use how, Actor user) const {
  const std::string cause = describe(suspect);
  return fmt::format("{}{}the value reached {} ({})", cause, cause.empty() ? "" : ", and ", phrase_of(how),
                     program_.describe(user.site));
}

simulator::Finding Findings::finding_of(const Suspect& suspect, std::string_view detail) const {
  const Site& site = program_.sites[suspect.actor.site];
  const Spot& spot = suspect.spot;
  simulator::Finding finding{.call = call_};
  Fault& fault = finding.fault = {.kind = suspect.kind,
                                  .thread = thread_id(shape_, suspect.actor),
                                  .source = program_.source_of(suspect.actor.site),
                                  .detail = std::string(site.opcode),
                                  .kernel = plain_name(program_.entry->name)};
  if (const std::string_view header = program_.module->source_file(site.innermost.file);
      site.innermost.file != site.own.file && !header.empty()) {
    fault.detail += fmt::format(" from {}:{}", header, site.innermost.line);
  }
  if (!spot.variable.empty()) fault.detail += fmt::format(" in {}", spot.variable);
  if (spot.bytes != 0) {
    fault.access = Access{std::string(spot.buffer), spot.offset, spot.bytes, static_cast<Index>(spot.buffer_size)};
    if (spot.buffer.empty()) fault.detail += fmt::format(" at address {:#x}", static_cast<std::uint64_t>(spot.offset));
  }
  if (spot.area && spot.area->freed_by) fault.detail += " in memory that was freed";
  if (!detail.empty()) fault.detail += fmt::format(": {}", detail);
  if (spot.area && spot.area->address < simulator::kAllocationsEnd) {
    finding.allocated_by = spot.area->made_by;
    finding.freed_by = spot.area->freed_by;
  }
  if (suspect.rival && suspect.rival->footprint) finding.rival = suspect.rival->footprint->work->call.id;
  return finding;
}

simulator::Finding Findings::finding_of_doubt(const Doubt& doubt, std::string_view consequence) const {
  return finding_of(doubt.suspect,
                    fmt::format("{}: {}", describe_use(doubt.suspect, Use::Branch, doubt.user), consequence));
}

void Findings::report(FaultKind kind, Actor actor, const Spot& spot, std::string_view detail) {
  if (tracer_) tracer_->note_fault(actor, spot);
  if (is_news(kind, actor, spot)) found_.push_back(finding_of({kind, actor, spot}, detail));
}

void Findings::report_race(FaultKind kind, Actor actor, const Spot& spot, const Rival& rival) {
  if (!is_news(kind, actor, spot)) return;
  const Suspect race{kind, actor, spot, {}, rival};
  found_.push_back(finding_of(race, describe(race)));
}

void Findings::end_launch(FaultKind kind, Actor actor, std::string_view detail) {
  report(kind, actor, {}, detail);
  throw LaunchEnded{};
}

std::vector<simulator::Finding> Findings::finish() {
  settle_suspects();
  report_racing_reads();
  for (simulator::Finding& each : found_) {
    if (each.fault.count > 1) each.fault.detail += fmt::format("; {} more like it", each.fault.count - 1);
  }
  return std::move(found_);
}

}  // namespace tile_verify::ptx
