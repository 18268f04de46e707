// The operand's values inside a window: masked, paged, unpacked and scaled.
#pragma once

#include <tile_verify/device/detail/pairs.hpp>
#include <tile_verify/device/window.hpp>

namespace tile_verify::device {

// Consecutive cells of a row.
template <class Source>
struct Line {
  Array<std::uint32_t, Source::kWidth> bits;  // Of each f32; the codes themselves where the plan's output takes codes.
  std::uint32_t masked;                       // One bit for each cell. Those hold +0, except under Masked::CodeZero.

  TILE_VERIFY_HD float operator[](int cell) const { return detail::as_float(bits[cell]); }
  TILE_VERIFY_HD bool is_masked(int cell) const { return (masked >> cell & 1U) != 0; }
};

// It refers to its window, which must outlive it.
template <class Source>
class Decoded {
 public:
  using Offset = typename Source::Offset;

  // What is worked out once for all the lines of a row.
  struct Row {
    detail::PlacedRow<Source> placed;  // After paging, unless pages turn along the row.
    Offset index;                      // Without the terms of the last axis.
    detail::Factors factors;           // Unless they vary along the row.
  };

  // Consecutive cells of a row under one mask, in one page, and with the same factors.
  struct Run {
    Coords<Source> a;  // Of the first, after paging.
    unsigned masked_axes;
    detail::Stretch along;  // Before paging.
    Offset index;           // Without the terms of the last axis.
    detail::Factors factors;
  };

  TILE_VERIFY_HD explicit Decoded(const Window<Source>& window) : source_(window.source()), window_(window) {}

  // The row through cell x, which lies in the window and the space.
  TILE_VERIFY_HD Row row(const Coords<Source>& x) const {
    Row row{detail::place_row(source_, plan().rules, x), 0, {}};
    Coords<Source>& a = row.placed.a;
    row.index = detail::row_index(source_, codes(), a);
    if (Source::kPaged && plan().paging.paged && !pages_turn_along_row())
      row.index += enter_page(a, row.placed.masked_axes);
    if (!plan().sides.varies_along_row) row.factors = factors_at(a, row.placed.masked_axes);
    return row;
  }

  // Cells `line * width` to `line * width + width - 1` of the row. Those outside the window or the space count as
  // masked, hold +0 and load nothing.
  TILE_VERIFY_HD Line<Source> read(const Row& row, Index line) const {
    const int width = plan().read.width;
    const Index x = line * width;
    const auto begin = static_cast<int>(detail::clamped(window_.begin(plan().last_axis()) - x, 0, width));
    const auto end = static_cast<int>(detail::clamped(window_.end(plan().last_axis()) - x, 0, width));
    if (begin >= end) return {{}, detail::bit_run(0, width)};
    Line<Source> found = Source::kWholeLines ? read_cells(row, x, 0, width) : read_cells(row, x, begin, end);
    if (!Source::kWholeLines) found.masked |= detail::bit_run(0, width) & ~detail::bit_run(begin, end - begin);
    return found;
  }

  // Cells `x + begin` to `x + end - 1`, all in the window and the space, in places `begin` to `end - 1` of a line.
  // Under a fixed plan that makes every line whole, they are one.
  TILE_VERIFY_HD Line<Source> read_cells(const Row& row, Index x, int begin, int end) const {
    Line<Source> line{};
    if constexpr (Source::kWholeLines) {
      fill(line, run_from(row, x, Source::kWidth), 0, Source::kWidth);
    } else if constexpr (Source::kFixed) {
      const Run whole = run_from(row, x + begin, end - begin);
      if (is_line(whole)) return decode(load(whole), whole.factors);
      // One cell at a time, so that every place in the line is a constant.
      detail::each<Source, Source::kWidth>(Source::kWidth, [&](int cell) {
        if (cell >= begin && cell < end) fill_one_cell(line, run_from(row, x + cell, 1), cell);
      });
    } else {
      for (int cell = begin; cell < end;) {
        source_.memory.step();
        const Run run = run_from(row, x + cell, end - cell);
        fill(line, run, cell, run.along.count);
        cell += run.along.count;
      }
    }
    return line;
  }

  // The cell at or before x where a line can start, given how far the row's window shifts it.
  TILE_VERIFY_HD Index line_start(const Row& row, Index x, int width) const {
    const auto a = static_cast<std::uint64_t>(row.placed.along.origin) + static_cast<std::uint64_t>(x);
    return Source::kWholeLines ? x : x - static_cast<Index>(a & static_cast<unsigned>(width - 1));
  }

  // The rest is `read` in parts, for a kernel that moves a line itself, as with cp.async.

  // The longest run from cell x, of at most `most` cells.
  TILE_VERIFY_HD Run run_from(const Row& row, Index x, int most) const {
    const int last = plan().last_axis();
    const detail::Stretch along = detail::stretch_from(plan().rules[last], row.placed.along, x, most);
    Run run{row.placed.a, row.placed.masked_axes | (along.masked ? 1U << last : 0U), along, row.index, row.factors};
    run.a[last] = along.a;
    if (Source::kPaged && pages_turn_along_row()) {
      run.index += enter_page(run.a, run.masked_axes);
      end_at_multiple(run, plan().paging.page_size);
    }
    if (plan().sides.varies_along_row) {
      run.factors = factors_at(run.a, run.masked_axes);
      if (plan().sides.period != 0) end_at_multiple(run, plan().sides.period);
    }
    return run;
  }

  // Whether one vector load serves the run.
  TILE_VERIFY_HD bool is_line(const Run& run) const {
    const int width = plan().read.width;
    const bool is_aligned = (run.along.a & (width - 1)) == 0;
    const bool is_whole = run.along.count == width && run.along.moves && is_aligned && plan().operand.high == kNone;
    return run.masked_axes == 0 && (Source::kWholeLines || (is_whole && !plan().operand.is_gathered()));
  }

  // Where such a run lies in the operand's buffer, if it is a byte or longer.
  TILE_VERIFY_HD std::uint64_t byte_of(const Run& run) const {
    return detail::first_bit_of(source_, index_of(run)) / 8;
  }

  TILE_VERIFY_HD detail::LineWords<Source> load(const Run& run) const {
    detail::LineWords<Source> words;
    detail::load_line(source_, index_of(run), words);
    return words;
  }

  TILE_VERIFY_HD Line<Source> decode(const detail::LineWords<Source>& words, const detail::Factors& factors) const {
    Line<Source> line;
    line.masked = 0;
    decode_into(line, 0, words, factors);
    return line;
  }

  // The same, rounded to the plan's output of f16 or bf16, two cells a word. For a fixed plan of an even width.
  TILE_VERIFY_HD detail::Pairs<Source> decode_pairs(const detail::LineWords<Source>& words,
                                                    const detail::Factors& factors) const {
    static_assert(Source::kFixed && Source::kWidth % 2 == 0);
    return detail::decode_pairs(source_, factors, words);
  }

 private:
  TILE_VERIFY_HD const Plan& plan() const { return source_.plan(); }
  TILE_VERIFY_HD const detail::Layout& codes() const { return plan().layouts[plan().operand.codes]; }
  TILE_VERIFY_HD bool decodes_masked_cells() const { return plan().read.masked == Masked::CodeZero; }
  TILE_VERIFY_HD bool pages_turn_along_row() const {
    return plan().paging.paged && plan().paging.position == plan().last_axis();
  }

  TILE_VERIFY_HD Offset index_of(const Run& run) const {
    return run.index + detail::last_axis_terms(source_, codes(), run.along.a);
  }

  // Moves the coordinates into the pool, for the side tensors and `high`, and returns the page's base.
  TILE_VERIFY_HD Offset enter_page(Coords<Source>& a, unsigned& masked_axes) const {
    const detail::PagingPlan& paging = plan().paging;
    const unsigned paged_axes = 1U << paging.sequence | 1U << paging.position;
    if ((masked_axes & paged_axes) != 0) {
      masked_axes |= paged_axes;
      return 0;
    }
    const Page<Source> page = window_.page(a[paging.sequence], a[paging.position]);
    a[paging.sequence] = page.id;
    a[paging.position] = detail::modulo(a[paging.position], paging.page_size);
    return page.base;
  }

  TILE_VERIFY_HD detail::Factors factors_at(const Coords<Source>& a, unsigned masked_axes) const {
    if (masked_axes != 0 && !decodes_masked_cells()) return {};
    return detail::factors_at(source_, a, masked_axes);
  }

  TILE_VERIFY_HD void end_at_multiple(Run& run, Index period) const {
    if (!run.along.moves) return;
    const Index left = period - detail::modulo(run.a[plan().last_axis()], period);
    run.along.count = static_cast<int>(detail::lesser(run.along.count, left));
  }

  TILE_VERIFY_HD std::uint32_t masked_value(const Run& run) const {
    return decodes_masked_cells() ? detail::decode(source_, run.factors, 0) : 0;
  }

  TILE_VERIFY_HD void decode_into(Line<Source>& line, int first, const detail::LineWords<Source>& words,
                                  const detail::Factors& factors) const {
    detail::each<Source, Source::kWidth>(
        plan().read.width, [&](int cell) { line.bits[first + cell] = detail::decode(source_, factors, words, cell); });
  }

  TILE_VERIFY_HD void fill(Line<Source>& line, const Run& run, int first, int count) const {
    if (run.masked_axes != 0) {
      const std::uint32_t value = masked_value(run);
      line.masked |= detail::bit_run(first, count);
      detail::each<Source, Source::kWidth>(count, [&](int i) { line.bits[first + i] = value; });
    } else if (is_line(run)) {
      decode_into(line, first, load(run), run.factors);
    } else if constexpr (!Source::kFixed) {
      plan().operand.is_gathered() ? fill_each_cell(line, run, first, count) : gather(line, run, first, count);
    }
  }

  TILE_VERIFY_HD void fill_one_cell(Line<Source>& line, const Run& run, int cell) const {
    if (run.masked_axes != 0) {
      line.masked |= 1U << cell;
      line.bits[cell] = masked_value(run);
      return;
    }
    line.bits[cell] =
        detail::decode(source_, run.factors, detail::whole_code(source_, plan().operand, index_of(run), run.a));
  }

  TILE_VERIFY_HD void fill_each_cell(Line<Source>& line, Run run, int first, int count) const {
    for (int cell = first; cell < first + count; ++cell) {
      fill_one_cell(line, run, cell);
      if (!run.along.moves) continue;
      ++run.along.a;
      ++run.a[plan().last_axis()];
    }
  }

  // The general path: one load for each value, in any layout.
  TILE_VERIFY_HD void gather(Line<Source>& line, const Run& run, int first, int count) const {
    gather_codes(line, first, count, codes(), run.index, run.along, 0);
    if (plan().operand.high != kNone) {
      const detail::Layout& high = plan().layouts[plan().operand.high];
      const detail::Stretch in_page{run.a[plan().last_axis()], count, false, run.along.moves};
      gather_codes(line, first, count, high, detail::row_index(source_, high, run.a), in_page, codes().element.bits);
    }
    detail::each<Source, Source::kWidth>(
        count, [&](int i) { line.bits[first + i] = detail::decode(source_, run.factors, line.bits[first + i]); });
  }

  // Divides only where the finest digit carries.
  TILE_VERIFY_HD void gather_codes(Line<Source>& line, int first, int count, const detail::Layout& layout,
                                   Offset row_index, const detail::Stretch& along, int shift) const {
    for (int done = 0; done < count;) {
      source_.memory.step();
      const Index a = along.a + done;
      const Offset index = row_index + detail::last_axis_terms(source_, layout, a);
      const auto stride =
          along.moves ? detail::stride_from(source_, layout, a, count - done) : detail::Stride<Offset>{count, 0};
      detail::each<Source, Source::kWidth>(stride.count, [&](int i) {
        const Offset at = index + static_cast<Offset>(i) * stride.step;
        line.bits[first + done + i] |= detail::load_code(source_, layout, at) << shift;
      });
      done += stride.count;
    }
  }

  const Source& source_;
  const Window<Source>& window_;
};

}  // namespace tile_verify::device
