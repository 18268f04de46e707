#include "faults.hpp"

namespace tile_verify::host {
namespace {

constexpr std::size_t kMostAccessFaults = 8;

std::string file_and_line(Where where) {
  const std::string_view path = where.file_name();
  return std::string(path.substr(path.rfind('/') + 1)) + ":" + std::to_string(where.line());
}

}  // namespace

void Faults::add(FaultKind kind, std::string detail) {
  faults_.push_back({.kind = kind, .thread = thread_id(), .detail = std::move(detail)});
}

void Faults::add(FaultKind kind, std::string_view buffer, std::uint64_t buffer_size, std::uint64_t byte,
                 std::uint64_t bytes, Where where) {
  if (faults_.size() >= kMostAccessFaults) return;
  Access access{std::string(buffer), static_cast<Index>(byte), static_cast<Index>(bytes),
                static_cast<Index>(buffer_size)};
  faults_.push_back({.kind = kind, .access = std::move(access), .thread = thread_id(), .source = file_and_line(where)});
}

}  // namespace tile_verify::host
