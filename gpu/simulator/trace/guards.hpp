// The branches that decide whether an access is made.
#pragma once

#include "trace/tracer.hpp"

namespace tile_verify::ptx {

struct GuardedAccess {
  std::uint32_t site = 0;
  bool is_store = false;
  std::vector<Origin> conditions;  // Of the branches that ran, and can reach it one way but not the other.
};

// Each load and store of the launch's kernel that may be of global memory, whether or not it ran.
std::vector<GuardedAccess> guarded_accesses(const Tracer::TracedLaunch& launch);

}  // namespace tile_verify::ptx
