// The launch of a built-in kernel for one case.
#pragma once

#include "workload/user_workload.hpp"

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tile_verify {

namespace kernels {
struct Prepared;
}

// The kernel counts its leaves here with an atomic add, and writes each after it. It reads nothing else of the trace.
inline constexpr Index kTraceHeaderBytes = 16;

class BuiltInLaunch {
 public:
  // For a valid case without a kernel of its own.
  static std::variant<BuiltInLaunch, NotRun> of(const Case& c, bool trace);

  std::string_view entry() const;             // Not mangled.
  const LaunchShape& shape() const;           // A block is (plane_width, planes, 1).
  Index shared_bytes() const;                 // Dynamic; at most 48 KiB.
  Index trace_bytes() const;                  // 0 where no trace was asked for.
  std::span<const BufferId> buffers() const;  // Those that the kernel may read.

  // For the same case. Its last buffer is the trace. Throws BackendUnavailable, as built_in_ptx does.
  workload::CaseWorkload workload_of(const Case& c, int architecture) const;

  // Adds the launch's notes and, from the `trace_bytes()` that the kernel left, its trace, or a fault if it overflowed.
  void complete(Observed& observed, std::span<const std::uint8_t> recorded) const;

  const kernels::Prepared& prepared() const { return *prepared_; }  // For the host backend.

 private:
  explicit BuiltInLaunch(std::shared_ptr<const kernels::Prepared> prepared) : prepared_(std::move(prepared)) {}

  std::shared_ptr<const kernels::Prepared> prepared_;
};

std::span<const std::string_view> built_in_entries();

inline constexpr int kOldestArchitecture = 80;

// The best module for a card of this architecture (90 for sm_90). It holds this entry alone, and a NUL follows it.
// Throws BackendUnavailable in a build with TILE_VERIFY_DEVICE_CODE=OFF, and for a card that is too old.
std::string_view built_in_ptx(std::string_view entry, int architecture = kOldestArchitecture);

}  // namespace tile_verify
