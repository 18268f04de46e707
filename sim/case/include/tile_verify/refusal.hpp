// Why a case is refused, and the limits that it must keep.
#pragma once

#include <tile_verify/space.hpp>

#include <stdexcept>
#include <string>
#include <string_view>

namespace tile_verify {

enum class Refusal : std::uint8_t {
  Malformed,
  UnknownAxis,
  RepeatedAxis,
  BadLevel,
  TileDoesNotDivide,
  LaunchTooLarge,
  BufferTooSmall,
  OutputOverlaps,
  TensorDoesNotCover,
  TableRank,
  PagingOfOneDim,
  PagingOfAnUnlabelledAxis,
  PagingOfAStatedLayout,
  PagesAlongALine,
  PagingOfAnEmptyPool,
  PagingMovedByRuns,
  WidthNotServed,
  ScaleVariesAlongALine,
  ProvedReadOfAClampedWindow,
  ProvedReadOutOfBounds,
  TooLarge,
};

std::string_view name_of(Refusal refusal);

// Input that the user must correct: a refused case, a damaged file, a kernel that does not compile.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Reads "FILE: PLACE: REFUSAL: SENTENCE", without the parts that are empty.
class Refused : public BadInput {
 public:
  Refused(Refusal refusal, std::string place, std::string sentence, std::string_view file = {});

  Refusal refusal() const { return refusal_; }
  const std::string& place() const { return place_; }  // Such as "operand.scales[0].dims".
  const std::string& sentence() const { return sentence_; }
  Refused in_file(std::string_view file) const { return {refusal_, place_, sentence_, file}; }

 private:
  Refusal refusal_;
  std::string place_;
  std::string sentence_;
};

// Past any of these, and kMaxAxes, a case is TooLarge.
namespace limits {
inline constexpr std::size_t kLevels = 8;
inline constexpr std::size_t kDims = 16;         // Of one tensor.
inline constexpr std::size_t kSideTensors = 16;  // At all depths together; a `high` is not one.
inline constexpr std::size_t kSideNumbers = 32;  // Constant zeros, scales, divisors and biases, at all depths.
inline constexpr std::size_t kSideDepth = 4;     // The operand's own side tensors are 1 deep.
inline constexpr int kCodebookBits = 16;
inline constexpr Index kCells = Index{1} << 31;
inline constexpr std::size_t kOutputs = 16;
inline constexpr std::size_t kLaunches = 256;
inline constexpr Index kOutputElements = Index{1} << 32;  // Someone's own kernel may have kBufferBytes.
inline constexpr Index kBufferBytes = Index{1} << 40;
inline constexpr Index kCaseFileBytes = Index{64} << 20;
inline constexpr Index kBound = Index{1} << 62;        // Of a tensor along one axis, or a table's columns times a page.
inline constexpr Index kLevelNumber = Index{1} << 32;  // Any number of a level but `range` and `routed`.
inline constexpr Index kLeaves = Index{1} << 32;       // With those that lie outside the space.
inline constexpr Index kWorkers = Index{1} << 32;      // With those that are idle.
}  // namespace limits

}  // namespace tile_verify
