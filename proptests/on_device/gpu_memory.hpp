// A case's buffers through the runtime API alone, as a real GPU needs them.
#pragma once

#include "runtime/case_memory.hpp"

namespace tile_verify {

class GpuMemory : public runtime::CaseMemory {
 public:
  void* place(const Buffer& contents) override;
  void wait() override;
  std::vector<Patch> changes(void* start, const Buffer& contents) override;
  void release(void* start) noexcept override;
  runtime::Tally take_events() override;

 private:
  runtime::Tally events_;
};

}  // namespace tile_verify
