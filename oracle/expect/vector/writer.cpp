#include "vector/writer.hpp"

#include <algorithm>

namespace tile_verify::vectorised {

Writer::Writer(const Plan& plan, const Destination& destination)
    : plan_(plan),
      tile_(plan.tile),
      destination_(destination),
      decoder_(plan.program, plan.tile, plan.kernels, plan.c.output.type),
      elements_(std::make_unique_for_overwrite<std::uint8_t[]>(round_up(tile_.cells(), kBatch) * sizeof(float))) {}

void Writer::write_steps(Index begin, Index end) {
  const Coords extents = plan_.c.space.extents();
  const std::size_t row_place = place_of(tile_.axis);
  Coords x;
  Index rest = begin;
  for (std::size_t place = row_place + 1; place-- > 0; rest /= extents.values[place])
    x.values[place] = rest % extents.values[place];

  while (begin < end) {
    const Index steps = tile_.steps_jump ? 1 : std::min(end - begin, extents[tile_.axis] - x[tile_.axis]);
    write_row(x, steps, begin * tile_.step_cells);
    begin += steps;
    x[tile_.axis] += steps;
    for (std::size_t place = row_place; place > 0 && x.values[place] == extents.values[place]; --place) {
      x.values[place] = 0;
      ++x.values[place - 1];
    }
  }
  if (destination_.outgrows_cache()) finish_streaming();
}

void Writer::write_row(Coords x, Index steps, Index cell) {
  const OutputRow row = destination_.row_from(x, steps, cell);
  if (row.steps.size() == 0) return;
  x[tile_.axis] = row.steps.begin;
  const WindowedRow read = plan_.window.row_from(x, row.steps.size());

  const auto write_outside = [&](StepSpan outside, Index nearest) {
    if (outside.size() == 0) return;
    Run run{outside, read.a, read.masked, false};
    run.a[tile_.axis] = nearest;
    if (!read.clamps) run.masked.set(place_of(tile_.axis));
    write_masked_or_paged(row, run);
  };
  write_outside({row.steps.begin, read.inside.begin}, read.lowest);
  if (read.inside.size() > 0) write_masked_or_paged(row, {read.inside, read.a, read.masked});
  write_outside({read.inside.end, row.steps.end}, read.highest);
}

void Writer::write_masked_or_paged(const OutputRow& row, Run run) {
  if (run.masked.any() && plan_.c.output.masked != Masked::CodeZero) {
    if (plan_.c.output.masked == Masked::Zero) write_zeros(row, run.steps);
    return;
  }
  const std::optional<PageTable>& pages = plan_.pages;
  if (!pages || (run.masked & pages->axes()).any()) {
    if (pages) run.masked |= pages->axes();
    write_tiles(row, run);
    return;
  }
  const bool crosses_pages = run.advances && pages->position() == tile_.axis;
  while (run.steps.size() > 0) {
    Run on_page = run;
    const Index slots = pages->resolve(on_page.a);
    if (crosses_pages && slots < run.steps.size()) on_page.steps.end = run.steps.begin + slots;
    run.a[tile_.axis] += on_page.steps.size();
    run.steps.begin = on_page.steps.end;
    write_tiles(row, on_page);
  }
}

void Writer::write_tiles(const OutputRow& row, Run& run) {
  const Index step_bytes = destination_.step_bytes();
  Index& a = run.a[tile_.axis];
  // The first tile may start before the run does.
  Index skipped = tile_.alignment == 1 ? 0 : a % tile_.alignment;
  a -= skipped;
  if (!run.advances) {
    decoder_.decode(run.a, run.masked, (skipped + 1) * tile_.step_cells, elements_.get());
    destination_.put(row, run.steps, &elements_[skipped * step_bytes], 0);
    return;
  }
  for (Index step = run.steps.begin; step < run.steps.end; a += tile_.steps, skipped = 0) {
    const Index steps = std::min(tile_.steps - skipped, run.steps.end - step);
    const Index cells = (skipped + steps) * tile_.step_cells;
    std::uint8_t* address = destination_.address_of(row, step);
    if (address != nullptr && skipped == 0 && cells % kBatch == 0) {
      decoder_.decode(run.a, run.masked, cells, address, destination_.outgrows_cache());
    } else {
      decoder_.decode(run.a, run.masked, cells, elements_.get());
      destination_.put(row, {step, step + steps}, &elements_[skipped * step_bytes], step_bytes);
    }
    step += steps;
  }
}

void Writer::write_zeros(const OutputRow& row, StepSpan steps) {
  const auto step_bytes = static_cast<std::size_t>(destination_.step_bytes());
  if (std::uint8_t* address = destination_.address_of(row, steps.begin)) {
    std::memset(address, 0, steps.size() * step_bytes);
  } else {
    std::memset(elements_.get(), 0, step_bytes);
    destination_.put(row, steps, elements_.get(), 0);
  }
}

}  // namespace tile_verify::vectorised
