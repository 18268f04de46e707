// The kinds of fault, and leave for a kernel to have one.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tile_verify {

enum class FaultKind : std::uint8_t {
  StrayRead,      // Outside a buffer; its value was used, or the backend cannot tell.
  DiscardedRead,  // Outside a buffer; its value reached no output, address or branch.
  StrayWrite,
  WriteToInput,
  Misaligned,
  UninitializedRead,
  SharedRace,
  StageNotAwaited,
  OutputRace,
  StuckBarrier,
  Trap,
  StepLimit,
  DeviceError,  // The driver ended the launch, and says no more than its error's name.
  GlobalRace,   // Any race in global memory but that of two writes in one launch, which is an OutputRace.
  RefusedLaunch,
};

std::string_view name_of(FaultKind kind);  // Such as "stray read".

// A fault that matches is counted and reported, and fails nothing.
struct Allowance {
  FaultKind kind = FaultKind::DiscardedRead;
  std::string kernel;  // Empty: any.
  std::string source;  // Such as "gather.cu:41". Empty: any.
  std::string reason;
  bool operator==(const Allowance&) const = default;
};

}  // namespace tile_verify
