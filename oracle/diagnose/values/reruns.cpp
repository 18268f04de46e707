#include "values/reruns.hpp"

#include <cstring>

#include "expect/compare.hpp"
#include "model/parts.hpp"

namespace tile_verify::diagnosis {
namespace {

constexpr std::uint64_t kRerunsOnOtherValues = 12;
constexpr std::uint64_t kRerunsOnOtherPages = 6;
constexpr Index kMostCellsRerun = 4096;
constexpr Index kMostTableBytes = Index{1} << 16;

// Fresh random bytes in every buffer that holds only values: the same addresses, other codes.
Case with_other_values(Case c, std::uint64_t seed) {
  std::vector<bool> redrawn(c.buffers.size());
  const auto mark = [&](bool redraw) {
    return [&redrawn, redraw](const Tensor& tensor, const model::Path&) {
      redrawn[static_cast<std::size_t>(tensor.buffer)] = redraw;
    };
  };
  model::for_each_value_tensor(c, mark(true));
  model::for_each_index_tensor(c, mark(false));
  for (std::size_t i = 0; i < c.buffers.size(); ++i) {
    Buffer& buffer = c.buffers[i];
    if (redrawn[i]) buffer = {buffer.name, RandomBytes{seed << 32 | i, buffer.size()}, {}, buffer.use};
  }
  return c;
}

bool can_redraw_table(const Case& c) {
  if (!c.operand.paging) return false;
  const Tensor& table = c.operand.paging->table;
  Index users = 0;
  model::for_each_tensor(
      c, [&](const Tensor& tensor, const model::Path&) { users += tensor.buffer == table.buffer ? 1 : 0; });
  return users == 1 && bits_of(table.type) >= 8 && c.buffer(table.buffer).size() <= kMostTableBytes;
}

// Every entry of the table names a random page of the pool.
Case with_other_pages(Case c, std::uint64_t seed) {
  const Tensor& table = c.operand.paging->table;
  Buffer& buffer = c.buffer(table.buffer);
  const int bits = bits_of(table.type);
  const auto pages =
      std::min(static_cast<std::uint64_t>(model::pool_of(c.operand).pages), std::uint64_t{1} << (bits - 1));
  const auto entry_bytes = static_cast<std::size_t>(bits / 8);
  Bytes bytes = Buffer{.source = RandomBytes{seed, buffer.size()}}.read_all();
  for (std::size_t at = 0; at + entry_bytes <= bytes.size(); at += entry_bytes) {
    std::uint64_t entry = 0;
    std::memcpy(&entry, &bytes[at], entry_bytes);
    entry %= pages;
    std::memcpy(&bytes[at], &entry, entry_bytes);
  }
  buffer = {buffer.name, StoredBytes::owning(std::move(bytes)), {}, buffer.use};
  return c;
}

}  // namespace

void hear_reruns(Trial& trial, const Case& c, const Backend& backend) {
  if (std::max(c.space.cells(), output_elements(c)) > kMostCellsRerun) return;
  const std::uint64_t reruns = kRerunsOnOtherValues + (can_redraw_table(c) ? kRerunsOnOtherPages : 0);
  for (std::uint64_t seed = 1; seed <= reruns && trial.any_fits(); ++seed) {
    const bool other_pages = seed > kRerunsOnOtherValues;
    const Case other = with_other_values(other_pages ? with_other_pages(c, seed) : c, seed);
    const Outcome outcome = backend.run(other, {.trace = false});
    const auto* observed = std::get_if<Observed>(&outcome);
    if (observed == nullptr || !has_output(other, *observed)) return;
    // A discarded read changes no value; any other fault may.
    const Fault* fault = first_forbidden_fault({.discarded_reads = true}, observed->faults);
    if (other_pages && (fault == nullptr || fault->kind == FaultKind::StrayRead)) {
      trial.hear_other_pages(Evidence(other, *observed), fault != nullptr);
    } else if (fault == nullptr) {
      trial.hear(Evidence(other, *observed));
    }
  }
}

}  // namespace tile_verify::diagnosis
