// The kernels that a workload's launches name, and each launch checked against its kernel's signature.
#pragma once

#include "compile/modules.hpp"
#include "ptx/entry.hpp"
#include "workload/workload.hpp"

namespace tile_verify::backends {

struct Entry {
  std::shared_ptr<const ptx::Module> module;
  const ptx::Function* function = nullptr;
};

// Compiles, reads and searches each module once. For any number of threads.
class Entries {
 public:
  // One for each launch. Throws BadInput where a launch does not fit its kernel, and BackendUnavailable.
  std::vector<Entry> of(const workload::Workload& workload) const;

 private:
  static constexpr std::size_t kMostKept = 256;

  std::shared_ptr<const ptx::Module> module_of(const workload::Launch& launch) const;

  compile::Modules files_;
  mutable ptx::Memo<const char*, ptx::Module> built_in_{kMostKept};
  mutable ptx::Memo<std::pair<std::shared_ptr<const ptx::Module>, std::string>, Entry> found_{kMostKept};
};

ptx::Shape shape_of(const workload::Launch& launch);

// Given an address for each of the workload's buffers. Throws BadInput where the arguments do not fit.
Bytes parameters_of(const workload::Launch& launch, const ptx::Function& entry,
                    std::span<const std::uint64_t> addresses);

}  // namespace tile_verify::backends
