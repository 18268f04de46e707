// The state of one run of a launch. A launch may be run several times, from the same memory, to settle a question.
#pragma once

#include <mutex>

#include "machine/global_memory.hpp"

namespace tile_verify::ptx {

using simulator::Launch;

// What runs share that take parts of one grid at the same time.
struct Teamwork {
  std::mutex pages;  // For making one, and for the journal.
  simulator::Journal journal;
};

// What the runs of a launch hand on to one another.
struct Lessons {
  simulator::Journal journal;
  std::set<const simulator::Area*> watched;
  Foresight foresight;
  Tracer* tracer = nullptr;
  Teamwork* team = nullptr;
};

// What a run makes of the choices that a GPU leaves open.
struct Choices {
  enum class Garbage : std::uint8_t { Zeros, Ones, Random };

  Garbage garbage = Garbage::Zeros;
  bool inverts_doubts = false;  // A branch on unwritten bits goes the other way.
  std::optional<std::uint32_t> only_site;
  bool is_reversed = false;           // Of the blocks that fit at once, and of their warps, the last starts first.
  bool is_in_step = false;            // A warp's turn is one access, not all up to the next barrier.
  bool is_contended = false;          // Warps and blocks give way to others before their first strong accesses.
  std::optional<BlockId> only_block;  // With the rest of its cluster.
  std::optional<std::uint64_t> step_budget;  // For the whole run.
};

struct Machine {
  Machine(simulator::Device& on, const Program& decoded, const Launch& launched, Lessons& learnt, Choices chosen);

  simulator::Device& device;
  const simulator::Gpu& gpu;
  const Program& program;
  const Launch& launch;
  Lessons& lessons;
  Tracer* const tracer = lessons.tracer;
  const Choices choices;
  const Clusters clusters;
  Clock clock;
  Findings findings;
  GlobalMemory global;
  std::vector<Dim3> threads;  // The position of each in its block.

  std::uint64_t warp_instructions = 0;
  std::uint64_t thread_instructions = 0;
  std::uint64_t step_deadline = 0;  // In warp instructions, for the block that is running.
  std::uint64_t stores = 0;         // It goes up whenever memory may have changed.
  bool has_handed_over = false;     // A thread read what another had released.
  bool may_contend = false;         // A strong read was used, or an atomic swapped.
  std::vector<std::uint64_t> site_counts;
  std::vector<bool> remarked;
  std::string printed;

  std::uint64_t garbage();  // What the next unwritten bits hold.
  BlockId blocks_at_once() const;
  // What a thread acquires depends on who ran first, so a missing wait can hide behind one order of running.
  bool has_another_order() const {
    return has_handed_over && (may_contend || volume_of(launch.shape.grid) <= blocks_at_once());
  }

 private:
  std::uint64_t random_ = 0;
};

// Runs every block, or those of some clusters. Throws LaunchEnded or Restart.
void run_grid(Machine& machine);
void run_clusters(Machine& machine, BlockId first, BlockId end);

}  // namespace tile_verify::ptx
