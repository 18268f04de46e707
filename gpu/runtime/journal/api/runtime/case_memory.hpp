// Where a test puts a case's buffers. This runtime offers one that knows which bits are written, and pays only for
// the pages that are touched. A test looks for it by name, so that the same program also runs on NVIDIA's.
#pragma once

#include "runtime/events.hpp"

namespace tile_verify::runtime {

// These throw BackendUnavailable.
class CaseMemory {
 public:
  virtual ~CaseMemory() = default;

  virtual void* place(const Buffer& contents) = 0;  // Which must outlive it.
  virtual void wait() = 0;
  // Rising pieces that cover every byte that changed.
  virtual std::vector<Patch> changes(void* start, const Buffer& contents) = 0;
  virtual void release(void* start) noexcept = 0;
  virtual Tally take_events() = 0;  // All since the last time.
};

// The number changes with this interface, or with a type that it passes.
inline constexpr const char* kCaseMemorySymbol = "tile_verify_case_memory_1";
extern "C" CaseMemory* tile_verify_case_memory_1();

}  // namespace tile_verify::runtime
