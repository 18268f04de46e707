// Runs the warps of one block in turn, and holds its barriers.
#pragma once

#include "machine/warp.hpp"

namespace tile_verify::ptx {

class Block {
 public:
  explicit Block(Machine& machine) : machine_(machine) {}

  void run();  // The block at `machine.block`.

 private:
  struct Barrier {
    Mask arrived = 0;  // Warps.
    Mask waiting = 0;
    std::uint32_t arrivals = 0;
    std::uint32_t expected = 0;  // In warps; 0 for all.
    std::uint32_t votes = 0;
    std::uint32_t votes_for = 0;
    Knowledge knowledge{};
  };

  void start(int index);
  void take_turn(int index);
  void arrive(Warp& warp);
  std::uint32_t barrier_number(Warp& warp);
  bool is_complete(const Barrier& barrier) const;
  void complete(Barrier& barrier);
  [[noreturn]] void stuck(const Warp& warp, const std::string& cause);
  const Op& op_of(Path path) const { return machine_.program.ops[path.next]; }

  Machine& machine_;
  std::array<std::unique_ptr<Warp>, kWarpSize> warps_;
  std::vector<std::unique_ptr<Warp>> spare_;  // A kernel without barriers needs one warp's registers in all.
  std::array<Barrier, 16> barriers_;
  Mask all_ = 0;  // Sets of warps.
  Mask live_ = 0;
  Mask runnable_ = 0;
};

}  // namespace tile_verify::ptx
