// Which part of a very large input a launch reads, found by running the same PTX on the CPU first.
#pragma once

#include "job.hpp"
#include "ptx/memo.hpp"
#include "simulator/kernel.hpp"

namespace tile_verify::cuda {

// For any number of threads.
class SparseReads {
 public:
  // Sets `touched` for each input that is above `least_bytes` and far larger than the job's outputs. Where the CPU
  // cannot tell, it sets none and says why.
  std::optional<std::string> find(Job& job, Index least_bytes) const;

 private:
  struct Decoded {
    std::shared_ptr<const void> ptx_owner;  // So that no other text takes this one's address.
    ptx::Kernel kernel;
  };

  mutable ptx::Memo<std::pair<const char*, std::string>, Decoded> decoded_{64};
};

}  // namespace tile_verify::cuda
