// The faults of one launch, and the suspect values whose fate decides whether they are faults.
#pragma once

#include "machine/clock.hpp"
#include "simulator/launch.hpp"

#include <unordered_map>

namespace tile_verify::ptx {

// Where a suspect value came from: a stray read, or memory that nothing wrote. It lasts until its block ends.
enum class Origin : std::uint32_t { None };

struct Taint {
  std::uint64_t bits = 0;  // Those of a value that are suspect.
  Origin origin = Origin::None;
};

enum class Use : std::uint8_t { Output, Address, Branch };

// The bytes of an access, by the nearest buffer.
struct Spot {
  std::string_view buffer;    // Empty if none is near; `offset` is then the address.
  std::string_view variable;  // Within shared memory.
  std::int64_t offset = 0;
  int bytes = 0;  // 0: the fault is no access.
  std::uint64_t buffer_size = 0;

  bool holds(int byte) const { return static_cast<std::uint64_t>(offset) + byte < buffer_size; }
  bool is_inside() const { return holds(0) && holds(bytes - 1); }
};

// Thrown once a fault has been recorded after which the launch cannot go on.
struct LaunchEnded {};

class Findings {
 public:
  Findings(const Program& program, const Shape& shape, const Clock& clock)
      : program_(program), shape_(shape), clock_(clock) {}

  void report(FaultKind kind, Actor actor, const Spot& spot, std::string_view detail = {});
  // `verb` is what the rival did, such as "wrote".
  void report_race(FaultKind kind, Actor actor, const Spot& spot, Stamp rival, std::string_view verb);
  [[noreturn]] void end_launch(FaultKind kind, Actor actor, std::string_view detail);

  // `cause` is a literal, such as "nothing wrote these bytes".
  Origin suspect(FaultKind kind, Actor actor, const Spot& spot, std::string_view cause);
  Origin merge(Origin a, Origin b);
  void use(Origin origin, Use how, Actor user);
  void end_block();

  std::vector<Fault> faults() const;

 private:
  struct Suspect {
    FaultKind kind = FaultKind::StrayRead;
    Actor actor;
    Spot spot;
    std::string_view cause;
    std::array<Origin, 2> parts{};  // Of a merger, which has nothing else.
    bool used = false;
  };

  // One for each kind, line of source and buffer.
  struct Entry {
    Fault fault;
    std::uint64_t line = 0;
    std::string_view buffer;
    std::uint64_t count = 1;
  };

  std::uint64_t line_of(Actor actor) const;
  bool is_news(FaultKind kind, Actor actor, const Spot& spot);
  void add(FaultKind kind, Actor actor, const Spot& spot, std::string_view detail);
  void count_fault();
  ThreadId thread_id(Stamp stamp) const;
  Suspect& suspect_at(Origin origin) { return suspects_[static_cast<std::size_t>(origin) - 1]; }

  const Program& program_;
  const Shape& shape_;
  const Clock& clock_;
  std::vector<Entry> entries_;
  std::vector<Suspect> suspects_;
  std::unordered_map<std::uint32_t, Origin> overflow_;  // By site, once there are too many to keep apart.
  std::uint64_t fault_count_ = 0;
};

// Position `index` of a box, x fastest.
Dim3 position_in(const Dim3& size, std::uint64_t index);

}  // namespace tile_verify::ptx
