// The names that users see for types, refusals and faults.
#include <tile_verify/refusal.hpp>
#include <tile_verify/result.hpp>
#include <tile_verify/type.hpp>

#include <array>

namespace tile_verify {
namespace {

constexpr auto kTypeNames = std::to_array<std::string_view>(
    {"u1",  "u2",   "u4",   "u8",   "u16",  "u32", "i2",   "i4",  "i8",       "i16",     "i32",
     "i64", "e2m1", "e4m3", "e5m2", "e8m0", "f16", "bf16", "f32", "e4m3fnuz", "e5m2fnuz"});
static_assert(kTypeNames.size() == static_cast<std::size_t>(Type::E5M2FNUZ) + 1);

constexpr auto kTypes = [] {
  std::array<Type, kTypeNames.size()> types{};
  for (std::size_t i = 0; i < types.size(); ++i) types[i] = static_cast<Type>(i);
  return types;
}();

constexpr auto kRefusalNames = std::to_array<std::string_view>({"Malformed",
                                                                "UnknownAxis",
                                                                "RepeatedAxis",
                                                                "BadLevel",
                                                                "TileDoesNotDivide",
                                                                "LaunchTooLarge",
                                                                "BufferTooSmall",
                                                                "OutputOverlaps",
                                                                "TensorDoesNotCover",
                                                                "TableRank",
                                                                "PagingOfOneDim",
                                                                "PagingOfAnUnlabelledAxis",
                                                                "PagingOfAStatedLayout",
                                                                "PagesAlongALine",
                                                                "PagingOfAnEmptyPool",
                                                                "PagingMovedByRuns",
                                                                "WidthNotServed",
                                                                "ScaleVariesAlongALine",
                                                                "ProvedReadOfAClampedWindow",
                                                                "ProvedReadOutOfBounds",
                                                                "TooLarge"});
static_assert(kRefusalNames.size() == static_cast<std::size_t>(Refusal::TooLarge) + 1);

constexpr auto kFaultNames = std::to_array<std::string_view>(
    {"stray read", "discarded stray read", "stray write", "write to an input", "misaligned access",
     "uninitialized read", "shared memory race", "stage used before its wait", "output race", "stuck barrier", "trap",
     "step limit", "device error", "global memory race", "refused launch"});
static_assert(kFaultNames.size() == static_cast<std::size_t>(FaultKind::RefusedLaunch) + 1);

std::string refusal_message(Refusal refusal, std::string_view place, std::string_view sentence, std::string_view file) {
  std::string message;
  for (std::string_view part : {file, place, name_of(refusal)}) {
    if (!part.empty()) message.append(part).append(": ");
  }
  return message.append(sentence);
}

}  // namespace

std::span<const Type> all_types() { return kTypes; }

std::string_view name_of(Type type) { return kTypeNames.at(static_cast<std::size_t>(type)); }

std::optional<Type> type_named(std::string_view name) {
  for (Type type : kTypes) {
    if (name_of(type) == name) return type;
  }
  return std::nullopt;
}

std::string_view name_of(Refusal refusal) { return kRefusalNames.at(static_cast<std::size_t>(refusal)); }

std::string_view name_of(FaultKind kind) { return kFaultNames.at(static_cast<std::size_t>(kind)); }

Refused::Refused(Refusal refusal, std::string place, std::string sentence, std::string_view file)
    : BadInput(refusal_message(refusal, place, sentence, file)),
      refusal_(refusal),
      place_(std::move(place)),
      sentence_(std::move(sentence)) {}

}  // namespace tile_verify
