// The kernel of the tuned plans: whole lines to a dense output of 16-bit floats, and zeros for a masked row.
#pragma once

#include "kernels/read_kernel.hpp"

namespace tile_verify::kernels {

// What one thread moves of one row of a leaf.
template <class Source, class Output>
struct TunedRow {
  static constexpr int kWidth = Source::kWidth;

  template <int kWords>
  TILE_VERIFY_HD device::Words<kWords> load(std::uint64_t byte) const {
    const int buffer = source.plan().layouts[source.plan().operand.codes].buffer;
    return source.memory.template load<device::Words<kWords>>(buffer, byte);
  }

  // These two are of the line that starts `further` cells past x, and has the factors of x.
  TILE_VERIFY_HD void write_zeros(Index x, int further) const { output.write_pairs(to, x, {}, further); }

  TILE_VERIFY_HD void copy_line(Index x, int further) const {
    const auto run = decoded.run_from(from, x, kWidth);
    const auto codes = load<4>(decoded.byte_of(run) + static_cast<unsigned>(further / kWidth * 16));
    const auto pairs =
        decoded.decode_pairs({{codes.word[0], codes.word[1], codes.word[2], codes.word[3]}}, run.factors);
    output.write_pairs(to, x, pairs, further);
  }

  // Lines of 8 bytes, each under its own scale. The two are one load where their address allows.
  TILE_VERIFY_HD void copy_two_lines(Index x, bool has_second) const {
    const auto first = decoded.run_from(from, x, kWidth);
    const std::uint64_t byte = decoded.byte_of(first);
    device::Words<4> both{};
    if (has_second && byte % 16 == 0) {
      both = load<4>(byte);
    } else {
      const auto low = load<2>(byte);
      const auto high = has_second ? load<2>(byte + 8) : low;
      both = {{low.word[0], low.word[1], high.word[0], high.word[1]}};
    }
    output.write_pairs(to, x, decoded.decode_pairs({{both.word[0], both.word[1]}}, first.factors));
    if (!has_second) return;
    const auto second = decoded.run_from(from, x + kWidth, kWidth);
    output.write_pairs(to, x, decoded.decode_pairs({{both.word[2], both.word[3]}}, second.factors), kWidth);
  }

  const Source& source;
  const device::Decoded<Source>& decoded;
  const Output& output;
  typename device::Decoded<Source>::Row from;
  typename Output::Row to;
};

// Tuning has the plan's Sharing, and the strips that a thread takes of each row.
template <class Tuning, class Source>
TILE_VERIFY_HD void copy_tuned_leaf(const device::Window<Source>& leaf, const Seat& seat) {
  static_assert(Source::kWholeLines && Source::kWholeStores);
  constexpr Sharing kSharing = Tuning::kSharing;
  const Source& source = leaf.source();
  const device::Decoded<Source> decoded(leaf);
  decltype(auto) sink = source.memory.sink();
  using Output = device::Output<Source, decltype(sink)>;
  const Output output(source, sink);
  const int last = source.plan().last_axis();
  const Index end = leaf.end(last);
  const Index first = leaf.begin(last) + seat.strip * kSharing.cells;
  if (first >= end) return;
  const auto each_strip = [&](const auto& move) {
    device::detail::each<Source, Tuning::kStrips>(Tuning::kStrips,
                                                  [&](int strip) { move(strip * Tuning::kAlong * Tuning::kCells); });
  };
  device::detail::each<Source, Tuning::kRows>(Tuning::kRows, [&](int turn) {
    device::Coords<Source> cell;
    if (!leaf.find_row(seat.row + Index{turn} * kSharing.across, cell)) return;
    const TunedRow<Source, Output> row{source, decoded, output, decoded.row(cell), output.row(cell)};
    if constexpr (Tuning::kCells == 2 * Source::kWidth) {
      row.copy_two_lines(first, first + Source::kWidth < end);
    } else if (row.from.placed.masked_axes == 0) {
      each_strip([&](int further) { row.copy_line(first, further); });
    } else {
      each_strip([&](int further) { row.write_zeros(first, further); });
    }
  });
}

template <class Tuning, class Source>
TILE_VERIFY_HD void tuned_kernel(const Source& source, const device::Thread& thread) {
  constexpr Sharing kSharing = Tuning::kSharing;
  if (!takes_part(source.plan(), kSharing, thread)) return;
  Seat seat = seat_of(source.plan(), kSharing, thread);
  if (kSharing.across == 1) seat.row = 0;  // It is, but the compiler cannot see that.
  device::for_each_leaf(source, thread, [&](const device::Window<Source>& leaf) {
    record_leaf(source, thread, leaf.region());
    copy_tuned_leaf<Tuning>(leaf, seat);
  });
}

}  // namespace tile_verify::kernels
