// The causes that a diagnosis can name. docs/diagnosis.md says what each means.
#pragma once

#include "diagnose/facts.hpp"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tile_verify::diagnosis {

enum class Cause : std::uint8_t {
  // Where a value was read.
  AnotherPage,
  NarrowPageId,
  WildEntry,
  WrappedOffset,
  StrideFromShape,
  IgnoredOffset,
  NeighbouringCell,
  FieldOrder,
  AnotherGroupsScale,
  // Whether it was read, and written.
  MaskEdge,
  IgnoredMask,
  MaskedTimesZero,
  MaskedFill,
  NeverWritten,
  TailStore,
  // How it was decoded.
  SignExtension,
  UnsignedZeroPoint,
  WrongType,
  WrongStep,
  SpecialCode,
  OrderOfOperations,
  Rounding,
  SignOfZero,
  FlushedSubnormals,
  // The launch and the walk.
  GridRoundedDown,
  GridFold,
  Swizzle,
  UnclampedRun,
  ShareRoundedDown,
  Spread,
  DigitOrder,
  Reversal,
  UnclampedRoute,
  StreamKStart,
  StepRange,
  StepOrder,
  // Accesses.
  SpareWorker,
  TableOverrun,
  TailLoad,
  MisalignedVector,
  MissingBarrier,
  MissingWait,
  DivergentBarrier,
};

std::string_view name_of(Cause cause);
std::span<const std::string_view> cause_names();

// Where several causes fit, the deeper explains the shallower: a stale page is also "some other cell".
enum class Depth : std::uint8_t { Vague, Symptom, Mechanism };

// A cause that fits what was seen.
struct Suspect {
  Cause cause{};
  std::string text;
  Depth depth = Depth::Mechanism;
  double odds = 32;       // Against chance, in bits. A whole trace or a very address needs no finer count.
  std::string mechanism;  // A slip that would have that effect. Others may too.

  // 32 times likelier than chance.
  bool is_convincing() const { return odds >= 5; }
};

using Suspects = std::vector<Suspect>;

struct Finding {
  std::optional<Cause> cause;
  std::string text;  // The sentence for a cause; without one, why none was named, or nothing.
};

// The deepest convincing suspect, if it has no close rival.
Finding choose(Suspects suspects);

// Keeps those that also fit another failure of the same kernel. Where nothing convincing fits that one, a mechanism may
// only be too simple a replay, and stays; a vague suspect fits a tiny case too easily to be given that doubt.
void cross_examine(Suspects& suspects, const Suspects& elsewhere);

// What is wrong with one part of a run (its walk, its accesses, its values), and why.
struct Part {
  std::vector<ReportLine> lines;
  Suspects suspects;
  std::vector<ReportLine> remedies;
  std::string known;  // What the kernel was seen to do wrong. It stands where no suspect does.
  ByteUses bytes;
};

}  // namespace tile_verify::diagnosis
