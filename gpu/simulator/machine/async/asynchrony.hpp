// One block's mbarriers, and the work that its threads have handed to the copy engine and the tensor cores.
// That work is done at once, but as an agent's: no thread knows of it until it has waited.
#pragma once

#include "machine/async/mbarrier.hpp"
#include "machine/async/tensor_memory.hpp"

namespace tile_verify::ptx {

inline constexpr std::uint32_t kWarpsInAGroup = 4;

// Why a thread's last poll failed.
struct Wait {
  Actor waiter;
  const Mbarrier* barrier = nullptr;
  std::string_view cause;  // A literal, where there is no mbarrier.
};

struct Warpgroup {
  struct Commit {
    Mask warps = 0;
    View brought;
  };

  std::optional<BlockId> reader;
  std::vector<Commit> commits;
};

// The agents that one warp has in tensor memory.
struct TensorAgents {
  std::optional<BlockId> loads;
  std::optional<BlockId> stores;
  std::optional<BlockId> products;  // With tcgen05.cp. They run in the order of their issue.
};

struct Asynchrony {
  std::map<std::uint64_t, Mbarrier> mbarriers;  // By their place in the block's bytes.
  std::map<std::uint32_t, Wait> waits;          // By the first thread that waits there.

  // A bulk copy to global memory has read its source before it has written its target.
  std::optional<BlockId> bulk_reader;
  std::optional<BlockId> bulk_writer;
  std::map<std::uint32_t, std::vector<Time>> bulk_commits;  // Of each thread, since its first copy.

  std::map<std::uint32_t, Warpgroup> warpgroups;
  std::unique_ptr<TensorMemory> tensor_memory;
  std::map<std::uint32_t, TensorAgents> tensor_agents;  // By warp.
  std::map<std::uint32_t, std::uint32_t> registers;     // Of each thread, by warp, since a setmaxnreg.
};

}  // namespace tile_verify::ptx
