// A cell is masked that should not be, or the reverse, or a masked cell gets the wrong thing.
#include <fmt/format.h>

#include <cmath>

#include "diagnose/words.hpp"
#include "hypotheses/hypothesis.hpp"
#include "model/floats.hpp"
#include "support/integers.hpp"

namespace tile_verify::diagnosis {
namespace {

using Change = std::function<void(Limits&)>;

void shift(std::optional<Index>& limit, Index by) {
  if (limit) limit = saturating_add(*limit, by);
}

void lift(Limits& limits) { limits = {.a = limits.a, .from = kIndexMin}; }

Misread along(AxisId axis, Change change) {
  return {.limits = [axis, change = std::move(change)](AxisId at, const Coords&, Limits& limits) {
    if (at == axis) change(limits);
  }};
}

Misread everywhere(Change change) {
  return {.limits = [change = std::move(change)](AxisId, const Coords&, Limits& limits) { change(limits); }};
}

// Whether any cell can lie at an edge of this axis's mask.
bool has_mask(const Case& c, AxisId axis) {
  return model::window_along(c.operand.window, axis) != nullptr ||
         model::operand_bound(c.operand, axis).value_or(kIndexMax) < c.space[axis].extent;
}

bool is_masked(const Case& c, const Coords& x) { return !model::windowed_place(c, x).masked.empty(); }

// `misread_of` applies a change to one axis, or to all.
void add_off_by_one(Hypotheses& list, std::string_view where, const std::function<Misread(Change)>& misread_of) {
  for (Index by : {1, -1}) {
    const std::string_view way = by > 0 ? "late" : "early";
    const std::string end = fmt::format("the mask{} ends one too {}", where, way);
    list.add_misread(Cause::MaskEdge, end, misread_of([by](Limits& limits) { shift(limits.until, by); }));
    list.add_misread(Cause::MaskEdge, end, misread_of([by](Limits& limits) {
                       shift(limits.until, by);
                       shift(limits.bound, by);
                     }));
    const std::string start = fmt::format("the mask{} starts one too {}", where, way);
    for (Index least : {0, 1}) {
      list.add_misread(Cause::MaskEdge, start, misread_of([by, least](Limits& limits) {
                         if (limits.from >= least) limits.from = saturating_add(limits.from, by);
                       }));
    }
  }
}

void add_rounded_end(Hypotheses& list, AxisId axis, Index step) {
  if (step >= list.of().space[axis].extent) return;  // That is no mask at all.
  for (Index up : {step, Index{0}}) {
    const auto round = [step, up](Limits& limits) {
      if (const Index over = floor_mod(limits.until.value_or(0), step); over != 0) shift(limits.until, up - over);
    };
    list.add_misread(Cause::MaskEdge,
                     fmt::format("the length along {} was rounded {} to a multiple of {}", list.of().space[axis].name,
                                 up != 0 ? "up" : "down", step),
                     along(axis, round));
  }
}

void add_line_masked_whole(Hypotheses& list, Index width) {
  const Case& c = list.of();
  const AxisId last = c.space.last();
  const auto by_first = [&c, last, width](AxisId axis, const Coords& x, Limits& limits) {
    if (axis != last || limits.clamps) return;
    const bool masked = model::windowed_place(c, run_start(x, last, width)).masked.contains(last);
    lift(limits);
    if (masked) limits.until = kIndexMin;
  };
  list.add_misread(Cause::MaskEdge, fmt::format("each line of {} values was masked whole, by its first", width),
                   {.limits = by_first});
}

void add_edges(Hypotheses& list, AxisId axis) {
  const Case& c = list.of();
  add_off_by_one(list, " along " + c.space[axis].name,
                 [axis](Change change) { return along(axis, std::move(change)); });
  if (axis == c.space.last()) {
    for (Index width : line_widths(c)) {
      if (width == c.read.width || width < c.space[axis].extent) add_line_masked_whole(list, width);
    }
  }
  if (c.operand.paging && axis == c.operand.paging->position)
    add_rounded_end(list, axis, model::pool_of(c.operand).page_size);
  for (Index edge : tile_edges(c, axis)) add_rounded_end(list, axis, edge);
}

void add_ignored_keys(Hypotheses& list, const AxisWindow& window) {
  const AxisId axis = window.axis;
  const std::string& name = list.of().space[axis].name;
  const auto add = [&](Cause cause, std::string_view key, const Misread& misread) {
    list.add_misread(cause, fmt::format("the window's {} along {} was not applied", key, name), misread);
  };
  add(Cause::IgnoredMask, "`until`", along(axis, [](Limits& limits) { limits.until.reset(); }));
  add(Cause::IgnoredMask, "`from`", along(axis, [](Limits& limits) { limits.from = 0; }));
  add(Cause::IgnoredMask, "`boundary`", along(axis, [](Limits& limits) { limits.clamps = !limits.clamps; }));
  add(Cause::IgnoredMask, "mask", along(axis, lift));
  add(Cause::IgnoredOffset, window.at ? "`at`" : "`origin`",
      {.limits = [axis](AxisId at, const Coords& x, Limits& limits) {
        if (at == axis) limits.a = x[axis];
      }});
}

// A mask that is a factor of 0 or 1 lets NaN, infinity and the sign through.
void add_times_zero(Hypotheses& list) {
  const Case& c = list.of();
  const std::string reason = "a masked value was multiplied by 0, not replaced, which keeps NaN and the sign";
  const auto times_zero = [&c](const Coords& x, float value) {
    return model::output_bits(c.output.type, is_masked(c, x) ? value * 0.0F : value);
  };
  const std::array<Change, 3> loads{
      lift, [](Limits& limits) { limits.clamps = true; },
      [](Limits& limits) { limits = {.a = limits.a, .bound = limits.bound, .clamps = true}; }};
  for (const Change& load : loads) {
    const auto limits = [&c, load](AxisId, const Coords& x, Limits& of_axis) {
      if (is_masked(c, x)) load(of_axis);
    };
    list.add_misread(Cause::MaskedTimesZero, reason, {.limits = limits, .store = times_zero});
  }
  list.add_symptom(Cause::MaskedTimesZero, reason, [&c](const Coords& x, const Sample& sample) {
    const float actual = model::output_value(c.output.type, sample.actual);
    return is_masked(c, x) && (std::isnan(actual) || (actual == 0 && std::signbit(actual)));
  });
}

void add_other_fill(Hypotheses& list, Masked fill, std::string_view what, std::string_view key) {
  const Case& c = list.of();
  if (c.output.masked == fill) return;
  const auto other = std::make_shared<Case>(c);
  other->output.masked = fill;
  const auto gives = [other](const Sample& sample, int) {
    if (!sample.cell) return false;
    if (!is_masked(*other, *sample.cell)) return sample.actual == sample.expected;
    return same_bits(*other, replay(*other, {}, *sample.cell).bits, sample.actual);
  };
  list.add(
      {.cause = Cause::MaskedFill,
       .depth = Depth::Mechanism,
       .reason = fmt::format(R"(the kernel {}; if it is meant to, the case's output needs "masked": "{}")", what, key),
       .gives = gives,
       .says_where = true});
}

}  // namespace

void add_mask_hypotheses(Hypotheses& list) {
  const Case& c = list.of();
  if (c.operand.paging) {
    const Index columns = model::pool_of(c.operand).columns;
    list.add_misread(Cause::MaskEdge, "positions were bounded by the table's count of pages, not of tokens",
                     along(c.operand.paging->position, [columns](Limits& limits) { limits.bound = columns; }));
  }
  const auto masks = std::ranges::count_if(c.space.ids(), [&](AxisId axis) { return has_mask(c, axis); });
  if (masks == 0) return;
  for (AxisId axis : c.space.ids()) {
    if (has_mask(c, axis)) add_edges(list, axis);
  }
  if (c.space.rank() > 1) add_off_by_one(list, " of every axis", everywhere);
  for (const AxisWindow& window : c.operand.window) add_ignored_keys(list, window);
  if (c.output.masked == Masked::Zero && c.output.type != OutputType::Code) add_times_zero(list);
  add_other_fill(list, Masked::Zero, "writes +0 to masked cells", "zero");
  add_other_fill(list, Masked::Untouched, "leaves masked cells alone", "untouched");
  add_other_fill(list, Masked::CodeZero, "decodes masked cells from code 0", "code_zero");
}

}  // namespace tile_verify::diagnosis
