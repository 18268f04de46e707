// The launch of a built-in kernel for one case, in terms that any backend can run.
#pragma once

#include <tile_verify/result.hpp>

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

// Where the kernel finds its memory. Each address is a multiple of 256.
struct LaunchAddresses {
  std::vector<std::uint64_t> buffers;  // One for each of the case's buffers; those not in `buffers()` may be anything.
  std::uint64_t output = 0;            // Filled with kUnwrittenByte.
  std::uint64_t trace = 0;             // `trace_bytes()` of it, the first kTraceHeaderBytes zero.
};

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

  // The entry's only parameter: a struct by value, of up to 32,764 bytes.
  Bytes parameters(const LaunchAddresses& addresses) const;

  // Adds the launch's notes and, from the `trace_bytes()` that the kernel left, its trace, or a fault if it overflowed.
  void complete(Observed& observed, std::span<const std::uint8_t> recorded) const;

  const kernels::Prepared& prepared() const { return *prepared_; }  // For the host backend.

 private:
  explicit BuiltInLaunch(std::shared_ptr<const kernels::Prepared> prepared) : prepared_(std::move(prepared)) {}

  std::shared_ptr<const kernels::Prepared> prepared_;
};

std::span<const std::string_view> built_in_entries();

// A module for sm_80 that holds this entry alone, followed by a NUL.
// Throws BackendUnavailable in a build with TILE_VERIFY_DEVICE_CODE=OFF.
std::string_view built_in_ptx(std::string_view entry);

}  // namespace tile_verify
