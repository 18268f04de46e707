// Follows suspect values to what they reach.
#include "machine/findings.hpp"
#include "trace/tracer.hpp"

#include <algorithm>

namespace tile_verify::ptx {
namespace {

// Past this many, a site's first suspect stands for its later ones.
constexpr std::size_t kMostRecords = 1 << 15;
constexpr std::size_t kFixedRecords = 2;  // None and UnsetRegister.
constexpr std::uint32_t kNoSite = ~std::uint32_t{0};

Origin origin_at(std::size_t index) { return static_cast<Origin>(index << 1); }

Origin as_computed_as(Origin origin, Origin other) { return computed(other) == other ? computed(origin) : origin; }

// A register has no instruction of its own until something reads it.
Suspect placed(Suspect suspect, Actor user) {
  if (suspect.actor.site == kNoSite) suspect.actor = user;
  return suspect;
}

void defer(std::map<std::uint32_t, Findings::Doubt>& list, std::uint32_t site, const Suspect& suspect, Actor user) {
  ++list.try_emplace(site, Findings::Doubt{suspect, user}).first->second.count;
}

}  // namespace

Origin Findings::add(const Suspect& suspect, Sort sort) {
  if (tracer_ && sort == kStray) tracer_->note_fault(suspect.actor, suspect.spot);
  if (tracer_) return tracer_->unknown(suspect.actor);
  const Origin next = origin_at(records_.size());
  const std::uint64_t place = std::uint64_t{suspect.actor.site} << 8 | static_cast<std::uint8_t>(suspect.kind);
  if (records_.size() >= kMostRecords) {
    const auto [known, is_new] = crowded_.try_emplace(place, next);
    if (!is_new) return known->second;
  }
  const std::uint64_t fresh_bit = std::uint64_t{2} << site_bits_.size() % 63;
  records_.push_back(
      {.suspect = suspect, .sites = site_bits_.try_emplace(place, fresh_bit).first->second, .sorts = sort});
  return next;
}

Origin Findings::suspect(FaultKind kind, Actor actor, const Spot& spot, std::string_view cause) {
  return add({kind, actor, spot, cause}, kind == FaultKind::UninitializedRead ? kUnwritten : kStray);
}

Origin Findings::suspect_race(FaultKind kind, Actor actor, const Spot& spot, const Rival& rival) {
  return add({kind, actor, spot, {}, rival}, kRacing);
}

Origin Findings::suspect_register(Actor reader) {
  return add(placed(record_of(Origin::UnsetRegister).suspect, reader), kUnwritten);
}

Origin Findings::merge_distinct(Origin a, Origin b) {
  if (tracer_) return tracer_->join(a, b);
  if (a == Origin::None) return b;
  const std::uint64_t sites = record_of(a).sites | record_of(b).sites;
  const auto sorts = static_cast<std::uint8_t>(record_of(a).sorts | record_of(b).sorts);
  // Unused unwritten bits are nothing, so one read may speak for its site. Each stray read has a fate of its own.
  const bool is_crowded = records_.size() >= kMostRecords;
  const bool may_stand_in = is_crowded || sorts == kUnwritten || &record_of(a) == &record_of(b);
  for (const auto& [one, other] : {std::pair{a, b}, {b, a}}) {
    if (may_stand_in && record_of(one).sites == sites && record_of(one).sorts == sorts)
      return as_computed_as(one, other);
  }
  Origin both = origin_at(records_.size());
  if (is_crowded) both = mergers_.try_emplace({sites, sorts}, both).first->second;
  if (both == origin_at(records_.size())) records_.push_back({.parts = {a, b}, .sites = sites, .sorts = sorts});
  return as_computed_as(as_computed_as(both, a), b);
}

void Findings::use_suspect(Record& record, Use how, Actor user) {
  const Suspect suspect = placed(record.suspect, user);
  const bool steers = how == Use::Branch || how == Use::Swap;
  if (steers && record.sorts == kUnwritten) return defer(doubts_, user.site, suspect, user);
  if (record.is_counted) return;
  if (steers && record.sorts == kRacing) return defer(steering_races_, suspect.actor.site, suspect, user);
  record.is_counted = record.suspect.actor.site != kNoSite;
  if (is_news(suspect.kind, suspect.actor, suspect.spot)) {
    found_.push_back(finding_of(suspect, describe_use(suspect, how, user)));
  }
}

void Findings::use(Origin origin, Use how, Actor user) {
  if (tracer_ && how == Use::Address) tracer_->note_address(origin, user);
  if (tracer_) return;
  const unsigned bit = 1U << static_cast<unsigned>(how);
  // Each branch on unwritten bits is a doubt of its own, whatever other branches saw them.
  const bool is_new_doubt = how == Use::Branch && is_unwritten(origin) && !doubts_.contains(user.site);
  if (!is_new_doubt && (record_of(origin).uses & bit) != 0) return;
  std::set<const Record*> seen;
  for (std::vector<Origin> open{origin}; !open.empty();) {
    Record& record = record_of(open.back());
    open.pop_back();
    const bool is_repeat = (record.uses & bit) != 0;
    if (is_new_doubt ? !seen.insert(&record).second : is_repeat) continue;
    if (record.suspect.actor.site != kNoSite) record.uses |= bit;
    if (record.parts[0] != Origin::None) {
      open.insert(open.end(), record.parts.rbegin(), record.parts.rend());
    } else if (!is_repeat || record.sorts == kUnwritten) {
      use_suspect(record, how, user);
    }
  }
}

simulator::Finding Findings::finding_if_judged(Origin origin, Actor storer) {
  while (record_of(origin).parts[0] != Origin::None) origin = record_of(origin).parts[0];
  const Suspect suspect = placed(record_of(origin).suspect, storer);
  return finding_of(suspect, describe_use(suspect, Use::Output, storer));
}

void Findings::note_swap(Origin guess, Actor swapper, const Spot& spot) {
  std::set<const Record*> seen;
  for (std::vector<Origin> open{guess}; !open.empty();) {
    const Record& record = record_of(open.back());
    open.pop_back();
    if (!seen.insert(&record).second) continue;
    if (record.parts[0] != Origin::None) open.insert(open.end(), record.parts.begin(), record.parts.end());
    const Suspect& load = record.suspect;
    const bool is_same_place = load.spot.area == spot.area && load.spot.variable == spot.variable &&
                               load.spot.offset < spot.offset + spot.bytes &&
                               spot.offset < load.spot.offset + load.spot.bytes;
    if (load.rival && is_same_place && load.actor.block == swapper.block && load.actor.thread == swapper.thread) {
      seeds_.insert(load.actor.site);
    }
  }
}

void Findings::settle_suspects() {
  if (records_.size() == kFixedRecords) return;
  for (const Record& record : records_) {
    const Suspect& suspect = record.suspect;
    if (record.uses != 0 || record.parts[0] != Origin::None) continue;
    // Triton loads a small tile in every warp, and stores it from one.
    const bool is_replica = program_.is_tritons && suspect.kind == FaultKind::GlobalRace && !suspect.rival->footprint &&
                            suspect.rival->actor.block == suspect.actor.block;
    if (record.sorts == kRacing && !is_replica) defer(discarded_races_, suspect.actor.site, suspect, suspect.actor);
    if (record.sorts == kStray) {
      report(FaultKind::DiscardedRead, suspect.actor, suspect.spot,
             "the stray bytes reached no output, address or branch");
    }
  }
  const Suspect unset{FaultKind::UninitializedRead, {.site = kNoSite}, {}, "nothing had written the register"};
  records_.assign({{}, {.suspect = unset, .sites = 1, .sorts = kUnwritten}});
  crowded_.clear();
  mergers_.clear();
}

void Findings::report_racing_reads() {
  const auto add_unless_a_seed = [&](const Doubt& read, FaultKind kind, const std::string& detail) {
    Suspect suspect = read.suspect;
    suspect.kind = kind;
    if (seeds_.contains(suspect.actor.site) || !is_news(kind, suspect.actor, suspect.spot, read.count)) return;
    found_.push_back(finding_of(suspect, detail));
    found_.back().fault.count = static_cast<Index>(read.count);
  };
  for (const auto& [site, read] : steering_races_) {
    add_unless_a_seed(read, read.suspect.kind, describe_use(read.suspect, Use::Branch, read.user));
  }
  for (const auto& [site, read] : discarded_races_) {
    add_unless_a_seed(
        read, FaultKind::DiscardedRead,
        describe(read.suspect) +
            ", but the value reached no output, address or branch, so this race counts as a discarded stray read");
  }
}

}  // namespace tile_verify::ptx
