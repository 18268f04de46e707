// All that the host works out for one launch.
#pragma once

#include <tile_verify/lower.hpp>
#include <tile_verify/result.hpp>

#include "kernels/parameters.hpp"

#include <optional>

namespace tile_verify::kernels {

struct Prepared {
  explicit Prepared(const Case& c) : lowered(lower(c)) {}

  LoweredCase lowered;
  KernelId kernel = KernelId::Read32;
  Schedule schedule;      // Of a kernel that takes its plan at run time.
  device::Sizes sizes{};  // Of a tuned one.
  LaunchShape shape;
  std::uint32_t trace_capacity = 0;  // In records.
};

struct TunedMatch {
  KernelId kernel;
  device::Sizes sizes;
};

// The tuned kernel whose plan says exactly what this case says, whatever its axes and buffers are called.
std::optional<TunedMatch> match_tuned(const Case& c, const LoweredCase& lowered);

}  // namespace tile_verify::kernels
