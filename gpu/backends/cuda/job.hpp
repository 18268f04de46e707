// A workload, with what it takes to lay it out on a GPU.
#pragma once

#include "backends/entries.hpp"

#include <algorithm>

namespace tile_verify::cuda {

using workload::Ran;
using JobResult = workload::Result;

struct ByteRange {
  Index begin = 0;
  Index end = 0;
  Index size() const { return end - begin; }
};

// A buffer that the kernels are given. It starts at a multiple of 256, between two guard zones.
struct Area {
  std::size_t buffer = 0;  // Among the workload's.
  // For one too large to copy: the parts that the launches touch, in order.
  std::optional<std::vector<ByteRange>> touched;
};

struct Job {
  // The workload must outlive it. `found` are its launches' entries.
  Job(const workload::Workload& given, std::vector<backends::Entry> found);

  const workload::Memory& memory_of(const Area& area) const { return work->buffers[area.buffer]; }
  bool is_built_in() const { return std::holds_alternative<workload::BuiltInText>(work->launches.front().code); }
  Index guard_bytes() const { return is_built_in() ? 1 << 10 : 16 << 10; }  // A multiple of 256.
  bool has_sparse_area() const {
    return std::ranges::any_of(areas, [](const Area& area) { return area.touched.has_value(); });
  }

  const workload::Workload* work;
  std::vector<backends::Entry> entries;
  std::vector<Area> areas;
};

inline Job::Job(const workload::Workload& given, std::vector<backends::Entry> found)
    : work(&given), entries(std::move(found)) {
  const std::vector<bool> used = workload::buffers_in_use(given);
  for (std::size_t buffer = 0; buffer < used.size(); ++buffer) {
    if (used[buffer]) areas.push_back({buffer});
  }
}

}  // namespace tile_verify::cuda
