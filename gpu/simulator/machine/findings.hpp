// The faults of one run of a launch, and the suspect values whose fate decides whether they are faults.
#pragma once

#include "memory/address_space.hpp"
#include "order/history.hpp"

#include <set>

namespace tile_verify::ptx {

// A thread at an instruction.
struct Actor {
  BlockId block = 0;
  std::uint32_t thread = 0;
  std::uint32_t site = 0;
};

// Where suspect bits came from: a stray or racing read, or something that nothing wrote.
// Its lowest bit says that they have been through arithmetic since, and not only moved.
enum class Origin : std::uint32_t { None, UnsetRegister = 2 };

constexpr Origin computed(Origin origin) {
  return origin == Origin::None ? origin : static_cast<Origin>(static_cast<std::uint32_t>(origin) | 1);
}

struct Taint {
  std::uint64_t bits = 0;  // Those of a value that are suspect.
  Origin origin = Origin::None;
};

enum class Use : std::uint8_t { Output, Address, Branch, Swap };

// The bytes of an access, by the nearest buffer.
struct Spot {
  std::string_view buffer;    // Empty if none is near; `offset` is then the address.
  std::string_view variable;  // Within shared memory.
  std::int64_t offset = 0;
  int bytes = 0;  // 0: the fault is no access.
  std::uint64_t buffer_size = 0;
  const simulator::Area* area = nullptr;  // In global memory.

  bool holds(int byte) const {
    return static_cast<std::uint64_t>(offset) + byte < buffer_size && !(area && area->freed_by);
  }
  bool is_inside() const { return holds(0) && holds(bytes - 1); }
};

// The other party of a race: a thread of this launch, or else work on another stream.
struct Rival {
  Actor actor;
  std::string_view verb;  // A literal, such as "wrote there, with no barrier between".
  const simulator::Footprint* footprint = nullptr;
};

// Thrown once a fault has been recorded after which the launch cannot go on.
struct LaunchEnded {};

// An instruction that is a fault only if what it read matters.
struct Suspect {
  FaultKind kind = FaultKind::StrayRead;
  Actor actor;
  Spot spot;
  std::string_view cause;  // A literal, such as "nothing had written there".
  std::optional<Rival> rival;
};

class Tracer;

class Findings {
 public:
  Findings(const Program& program, const Shape& shape, simulator::CallId call, Tracer* tracer);

  void report(FaultKind kind, Actor actor, const Spot& spot, std::string_view detail = {});
  void report_race(FaultKind kind, Actor actor, const Spot& spot, const Rival& rival);
  [[noreturn]] void end_launch(FaultKind kind, Actor actor, std::string_view detail);
  std::uint64_t count() const { return count_; }
  std::vector<simulator::Finding> finish();

  // The rest is in suspects.cpp.
  Origin suspect(FaultKind kind, Actor actor, const Spot& spot, std::string_view cause);
  Origin suspect_race(FaultKind kind, Actor actor, const Spot& spot, const Rival& rival);
  Origin suspect_register(Actor reader);
  Origin merge(Origin a, Origin b) { return a == b || b == Origin::None ? a : merge_distinct(a, b); }
  void use(Origin origin, Use how, Actor user);
  void settle_suspects();  // When no block is running, and so nothing holds an origin.

  bool is_unwritten(Origin origin) const { return (sorts_of(origin) & kUnwritten) != 0; }  // In part.
  bool is_racing(Origin origin) const { return sorts_of(origin) == kRacing; }              // Wholly.
  bool is_copy_of_unwritten(Origin origin) const {
    return computed(origin) != origin && sorts_of(origin) == kUnwritten;
  }
  simulator::Finding finding_if_judged(Origin origin, Actor storer);
  // A racing load that gives a compare-and-swap on the same bytes its first guess is no fault.
  void note_swap(Origin guess, Actor swapper, const Spot& spot);

  // Branches on unwritten bits, by their site. Only another run can show whether they matter.
  struct Doubt {
    Suspect suspect;
    Actor user;
    std::uint64_t count = 0;
  };
  const std::map<std::uint32_t, Doubt>& doubts() const { return doubts_; }
  simulator::Finding finding_of_doubt(const Doubt& doubt, std::string_view consequence) const;

 private:
  enum Sort : std::uint8_t { kUnwritten = 1, kStray = 2, kRacing = 4 };

  struct Record {
    Suspect suspect;
    std::array<Origin, 2> parts{};  // Of a merger, which has no suspect of its own.
    std::uint64_t sites = 0;        // A bit for each site and kind that it stands for, as far as they go round.
    std::uint8_t sorts = 0;
    std::uint8_t uses = 0;    // A bit for each Use so far.
    bool is_counted = false;  // One read is one fault, in however many ways it is used.
  };

  // One for each kind, line of source and buffer.
  using Key = std::tuple<FaultKind, std::uint64_t, const void*, std::string_view>;

  bool is_news(FaultKind kind, Actor actor, const Spot& spot, std::uint64_t count = 1);
  simulator::Finding finding_of(const Suspect& suspect, std::string_view detail) const;
  std::string describe(const Suspect& suspect) const;
  std::string describe_use(const Suspect& suspect, Use how, Actor user) const;

  Origin add(const Suspect& suspect, Sort sort);
  Origin merge_distinct(Origin a, Origin b);
  void use_suspect(Record& record, Use how, Actor user);
  unsigned sorts_of(Origin origin) const { return tracer_ ? 0 : record_of(origin).sorts; }
  const Record& record_of(Origin origin) const { return records_[static_cast<std::size_t>(origin) >> 1]; }
  Record& record_of(Origin origin) { return records_[static_cast<std::size_t>(origin) >> 1]; }
  void report_racing_reads();

  const Program& program_;
  const Shape& shape_;
  simulator::CallId call_;
  Tracer* tracer_;  // With one, origins are its own, and no value is judged.
  std::vector<simulator::Finding> found_;
  std::map<Key, std::size_t> places_;
  std::uint64_t count_ = 0;

  std::vector<Record> records_;
  std::unordered_map<std::uint64_t, std::uint64_t> site_bits_;
  std::unordered_map<std::uint64_t, Origin> crowded_;  // By site, once there are too many to keep apart.
  std::map<std::pair<std::uint64_t, std::uint8_t>, Origin> mergers_;
  std::map<std::uint32_t, Doubt> doubts_;
  std::map<std::uint32_t, Doubt> steering_races_;  // These two wait for the launch's end, by the site of the load.
  std::map<std::uint32_t, Doubt> discarded_races_;
  std::set<std::uint32_t> seeds_;
};

// Position `index` of a box, x fastest.
Dim3 position_in(const Dim3& size, std::uint64_t index);
ThreadId thread_id(const Shape& shape, Actor actor);

}  // namespace tile_verify::ptx
