// Checks one memory's accesses for races, and passes knowledge from releases to acquires.
#pragma once

#include "machine/datum.hpp"
#include "order/releases.hpp"

namespace tile_verify::ptx {

// A read that races is judged by what its value reaches, so it must be known to race when it is made. Where the write
// comes later, one run notes that write, and the next run, which is the same in every step, looks ahead to it.
class Foresight {
 public:
  using Word = std::pair<std::uint64_t, std::uint64_t>;  // Its memory, and its place there.

  struct Write {
    std::uint64_t step = 0;
    Stamp stamp;
    Viewpoint from;  // Without `knows`, which follows.
    Knowledge knows;
  };

  bool is_complete = false;  // The run that took the notes is over.
  std::map<Word, std::vector<Write>> writes;
  std::size_t count = 0;

  bool covers(std::uint64_t memory) const {
    const auto next = writes.lower_bound({memory, 0});
    return is_complete && next != writes.end() && next->first.first == memory;
  }
};

class Races {
 public:
  static constexpr std::uint64_t kGlobal = ~std::uint64_t{0};  // A block's shared memory has the block's number.

  Races(const Clock& clock, Scope reach);  // That of the threads which can use this memory.
  void start(std::uint64_t memory);

  // `cells` starts at that of the access's first word. A read that races makes its bytes suspect.
  void read(Warp& warp, Actor actor, const Location& at, const Manner& manner, Cell* cells, Datum& into);
  void write(Warp& warp, Actor actor, const Location& at, const Manner& manner, Cell* cells, const Datum& datum);

  History& history() { return history_; }
  bool has_releases() const { return !releases_.empty(); }

 private:
  void acquire(Warp& warp, Actor actor, const Location& at, Order order);
  std::optional<Stamp> later_write(const Warp& warp, std::uint64_t word, const Stamp& read) const;
  bool foresee(Warp& warp, std::uint64_t word, const Stamp& write, const Viewpoint& from) const;
  FaultKind kind_of(const Stamp& access, const Stamp& rival) const;
  Rival rival_of(const Stamp& access, const Stamp& rival) const;

  const Clock& clock_;
  bool is_shared_;
  std::uint64_t memory_ = kGlobal;
  History history_;
  Releases releases_;
};

// Adds an origin to those that these bytes of a datum have.
void add_suspicion(Datum& datum, std::uint32_t bytes, Origin origin, Findings& findings);

}  // namespace tile_verify::ptx
