#include "expect/compared_output.hpp"

#include <fmt/format.h>
#include <tile_verify/oracle.hpp>
#include <tile_verify/refusal.hpp>

#include <algorithm>
#include <cstring>

#include "case/outputs.hpp"
#include "expect/compare.hpp"
#include "model/decode.hpp"
#include "model/output.hpp"
#include "model/paging.hpp"

namespace tile_verify {
namespace {

// Gives the bytes of `ranges` the values that they had before the launch.
void undo_writes(std::vector<Patch>& pieces, std::span<const model::ByteRange> ranges, const Buffer& initial) {
  for (Patch& piece : pieces) {
    Bytes before(piece.bytes.size());
    initial.read(piece.offset, before);
    const Index end = piece.offset + std::ssize(before);
    auto range = std::ranges::upper_bound(ranges, piece.offset, {}, &model::ByteRange::end);
    for (; range != ranges.end() && range->begin < end; ++range) {
      const Index first = std::max(range->begin, piece.offset) - piece.offset;
      std::copy(before.begin() + first, before.begin() + (std::min(range->end, end) - piece.offset),
                piece.bytes.begin() + first);
    }
  }
}

// What each cell gives, row-major, wherever it lands.
Bytes expected_cells(Case c) {
  c.output = {.type = c.output.type, .masked = c.output.masked};
  return expected_output(c);
}

}  // namespace

std::vector<OutputRun> split_by_output(const Case& c, const Observed& observed) {
  std::vector<OutputRun> runs;
  for (std::size_t i = 0; i < output_count(c); ++i)
    runs.push_back({with_only_output(c, i), {.faults = observed.faults, .pieces = {observed.pieces.at(i)}}});
  for (auto& [single, own] : runs) {
    const Buffer initial = initial_output(single);
    for (const OutputRun& other : runs) {
      if (&other.single != &single && single.output.buffer && other.single.output.buffer == single.output.buffer)
        undo_writes(own.pieces[0], model::landing_ranges(other.single), initial);
    }
    if (has_sparse_output(single)) continue;
    own.output = initial.read_all();
    for (const Patch& piece : own.pieces[0]) std::ranges::copy(piece.bytes, own.output.begin() + piece.offset);
    own.pieces.clear();
  }
  return runs;
}

bool has_output(const Case& c, const Observed& observed) {
  if (!observed.pieces.empty()) return observed.pieces.size() == output_count(c);
  return c.more_outputs.empty() && std::ssize(observed.output) == output_size(c);
}

ComparedOutput::ComparedOutput(const Case& c, const Observed& observed) : case_(c), observed_(observed) {
  if (observed.pieces.empty()) {
    stretches_ = {{0, output_elements(c), 0}};
    expected_ = expected_output(c);
    return;
  }
  pack(observed.pieces[0]);
  const int size = output_element_bytes(c);
  const std::uint32_t unwritten = kUnwrittenByte * 0x01010101U >> (32 - 8 * size);
  const Bytes cells = expected_cells(c);
  Index cell = 0;
  model::for_each_cell(c.space, [&](const Coords& x) {
    const std::uint32_t bits = model::element_at(cells, size, cell++);
    const std::optional<Index> element = model::output_element(c, x);
    if (!element || (bits == unwritten && !model::output_bits_at(c, model::operand_place(c, x)))) return;
    std::memcpy(&expected_[static_cast<std::size_t>(packed_place(*element) * size)], &bits, size);
  });
}

// Keeps the elements that a cell lands on or that a piece holds. All others are as they should be.
void ComparedOutput::pack(std::span<const Patch> pieces) {
  constexpr Index kWidestKeptGap = 64;  // In elements. Fewer stretches are quicker to search.
  const Index size = output_element_bytes(case_);
  std::vector<model::ByteRange> ranges = model::landing_ranges(case_);
  for (const Patch& piece : pieces) ranges.push_back({piece.offset, piece.offset + std::ssize(piece.bytes)});
  std::ranges::sort(ranges, {}, &model::ByteRange::begin);
  for (const auto [begin, end] : ranges) {
    if (stretches_.empty() || begin / size > stretches_.back().end + kWidestKeptGap)
      stretches_.push_back({begin / size, begin / size});
    stretches_.back().end = std::max(stretches_.back().end, (end + size - 1) / size);
  }
  const Buffer initial = initial_output(case_);
  for (Stretch& stretch : stretches_) {
    stretch.packed = std::ssize(expected_) / size;
    expected_.resize(static_cast<std::size_t>((stretch.packed + stretch.end - stretch.first) * size));
    initial.read(stretch.first * size, std::span(expected_).subspan(static_cast<std::size_t>(stretch.packed * size)));
  }
  actual_ = expected_;
  for (const Patch& piece : pieces)
    std::ranges::copy(piece.bytes, actual_.begin() + packed_place(piece.offset / size) * size + piece.offset % size);
}

Index ComparedOutput::packed_place(Index element) const {
  const Stretch& stretch = std::ranges::upper_bound(stretches_, element, {}, &Stretch::first)[-1];
  return stretch.packed + element - stretch.first;
}

std::uint32_t ComparedOutput::expected(Index element) const {
  return model::element_at(expected_, output_element_bytes(case_), packed_place(element));
}

std::uint32_t ComparedOutput::actual(Index element) const {
  return model::element_at(packed_actual(), output_element_bytes(case_), packed_place(element));
}

std::vector<Index> ComparedOutput::wrong_elements() const {
  std::vector<Index> wrong = differing_elements(case_, expected_, packed_actual());
  auto stretch = stretches_.begin();
  for (Index& place : wrong) {
    while (place >= stretch->packed + stretch->end - stretch->first) ++stretch;
    place += stretch->first - stretch->packed;
  }
  return without_excused(case_, std::move(wrong), [this](Index element) { return actual(element); });
}

bool has_wrong_values(const Case& c, const Observed& observed) {
  if (!has_output(c, observed)) {
    if (!c.more_outputs.empty())
      throw BadInput(fmt::format("the case has {} outputs, and only the ptx and cuda backends give more than one",
                                 output_count(c)));
    throw BadInput(
        fmt::format("the output has {} bytes, and the case needs {}", observed.output.size(), output_size(c)));
  }
  if (observed.pieces.empty()) return !ComparedOutput(c, observed).wrong_elements().empty();
  return std::ranges::any_of(split_by_output(c, observed), [](const OutputRun& run) {
    return !ComparedOutput(run.single, run.observed).wrong_elements().empty();
  });
}

}  // namespace tile_verify
