// The kernel that copies each leaf to the output through registers.
// Its source's memory is a Machine: a Memory policy that is also the Sink, the trace and the cube's shared memory.
#pragma once

#include <tile_verify/device/leaves.hpp>
#include <tile_verify/device/output.hpp>

#include "kernels/schedule.hpp"
#include "kernels/trace.hpp"

namespace tile_verify::kernels {

template <class Source>
using OutputOf = device::Output<Source, decltype(Source::memory)>;

TILE_VERIFY_HD bool takes_part(const device::Plan& plan, const Sharing& sharing, const device::Thread& thread) {
  return !device::is_idle(plan, thread) && device::place_in_team(plan, thread) < sharing.threads();
}

// A thread's first row of every leaf, and its first strip of every row.
struct Seat {
  Index row;
  Index strip;
};

TILE_VERIFY_HD Seat seat_of(const device::Plan& plan, const Sharing& sharing, const device::Thread& thread) {
  Index row = device::place_in_team(plan, thread);
  const Index strip = device::detail::take_digit(row, sharing.along);
  return {row, strip};
}

// Cells `x + begin` to `x + end - 1` lie in the leaf and the space.
struct Strip {
  Index x;
  int begin;
  int end;
};

template <class Source>
TILE_VERIFY_HD Strip strip_at(const device::Window<Source>& leaf, Index x, int cells) {
  if constexpr (Source::kWholeLines) return {x, 0, cells};
  const int last = leaf.source().plan().last_axis();
  return {x, static_cast<int>(device::detail::greater(leaf.begin(last) - x, 0)),
          static_cast<int>(device::detail::lesser(leaf.end(last) - x, cells))};
}

template <class Source>
TILE_VERIFY_HD void copy_leaf(const device::Window<Source>& leaf, const Sharing& sharing, const Seat& seat) {
  const Source& source = leaf.source();
  const device::Decoded<Source> decoded(leaf);
  const OutputOf<Source> output(source, source.memory);
  const int last = source.plan().last_axis();
  const Index rows = leaf.rows();
  const Index end = leaf.end(last);
  for (Index row = seat.row; row < rows; row += sharing.across) {
    source.memory.step();
    device::Coords<Source> cell;
    if (!leaf.find_row(row, cell)) continue;
    const auto from = decoded.row(cell);
    const auto to = output.row(cell);
    const Index first = decoded.line_start(from, leaf.begin(last), sharing.cells) + seat.strip * sharing.cells;
    for (Index x = first; x < end; x += Index{sharing.along} * sharing.cells) {
      source.memory.step();
      const Strip strip = strip_at(leaf, x, sharing.cells);
      output.write(to, x, strip.begin, strip.end, decoded.read_cells(from, x, strip.begin, strip.end));
    }
  }
}

// For a thread that takes part.
template <class Source>
TILE_VERIFY_HD void read_kernel(const Source& source, const Sharing& sharing, const device::Thread& thread) {
  const Seat seat = seat_of(source.plan(), sharing, thread);
  device::for_each_leaf(source, thread, [&](const device::Window<Source>& leaf) {
    record_leaf(source, thread, leaf.region());
    copy_leaf(leaf, sharing, seat);
  });
}

}  // namespace tile_verify::kernels
