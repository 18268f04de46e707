// A cube's shared memory, which knows who last touched each word, and whether a barrier has come since.
#pragma once

#include "faults.hpp"

namespace tile_verify::host {

// Threads are named by their place in the cube. Accesses are whole words.
class SharedMemory {
 public:
  explicit SharedMemory(Faults& faults) : faults_(faults) {}

  void start_cube(Index bytes, int threads);

  // Leaves `into` as it is where the words are not ready.
  void load(int thread, int byte, std::span<std::uint8_t> into, Where where);
  void store(int thread, int byte, std::span<const std::uint8_t> bytes, Where where);

  // The bytes land, for this thread, at the wait that covers their group, and for the others at the next barrier.
  void copy_async(int thread, int byte, std::span<const std::uint8_t> bytes, Where where);
  void commit(int thread) { ++groups_[static_cast<std::size_t>(thread)].committed; }
  void await_all_but(int thread, std::uint32_t latest);

  // An mbarrier is named by its byte. A bulk copy lands for each thread that has seen the end of its phase.
  void init_mbarrier(int mbarrier, int arrivals);
  void copy_bulk(int thread, int byte, std::span<const std::uint8_t> bytes, int mbarrier, Where where);
  void arrive(int mbarrier) { ++mbarrier_at(mbarrier).arrivals; }
  bool await_phase(int thread, int mbarrier, unsigned parity);

  void pass_barrier();

 private:
  static constexpr std::int16_t kNobody = -1;
  static constexpr std::int16_t kSeveral = -2;

  struct Word {
    std::uint32_t value = 0;
    std::uint32_t written_in = 0;  // A phase; for a copy, its thread's group.
    std::uint32_t read_in = 0;
    std::int16_t writer = kNobody;
    std::int16_t reader = kNobody;
    bool is_copy = false;
    std::int8_t mbarrier = -1;  // Of a bulk copy, whose phase is `written_in`.
  };

  struct Mbarrier {
    int byte = 0;
    std::uint32_t arrivals_in_a_phase = 1;
    std::uint32_t arrivals = 0;
    std::vector<std::uint32_t> phases_seen;  // By each thread.

    std::uint32_t phase() const { return arrivals / arrivals_in_a_phase; }
  };

  // Counts of one thread's groups of copies.
  struct Groups {
    std::uint32_t committed = 0;
    std::uint32_t awaited = 0;
    std::uint32_t visible = 0;  // Awaited before the last barrier.
  };

  Mbarrier& mbarrier_at(int byte);
  std::span<Word> words_at(FaultKind stray, int byte, std::size_t bytes, Where where);
  std::optional<FaultKind> unfinished_write(const Word& word, int thread) const;
  void write(int thread, int byte, std::span<const std::uint8_t> bytes, bool is_copy, Where where);
  void report(FaultKind kind, int byte, std::size_t bytes, Where where);

  Faults& faults_;
  std::vector<Word> words_;
  std::vector<Groups> groups_;
  std::vector<Mbarrier> mbarriers_;
  std::uint32_t phase_ = 1;  // Barriers passed, plus 1.
};

}  // namespace tile_verify::host
