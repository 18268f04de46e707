#include "explain.hpp"

#include <fmt/format.h>
#include <tile_verify/diagnosis.hpp>
#include <tile_verify/refusal.hpp>

#include "diagnose/words.hpp"
#include "model/decode.hpp"
#include "model/parts.hpp"
#include "model/text.hpp"
#include "model/walk.hpp"
#include "support/text.hpp"

namespace tile_verify {
namespace diagnosis {
namespace {

constexpr std::string_view kArrow = "  ->  ";

// Finding a cell's worker means running the whole walk.
constexpr Index kMostLeavesSearched = Index{1} << 25;

struct Visitors {
  std::vector<std::string> first_few;
  Index count = 0;
};

Visitors visitors_of(const Case& c, const Coords& x) {
  const Coords edges = model::leaf_edges(c);
  const auto holds_cell = [&](const Coords& leaf) {
    return std::ranges::all_of(c.space.ids(), [&](AxisId a) { return x[a] >= leaf[a] && x[a] - leaf[a] < edges[a]; });
  };
  Visitors visitors;
  Worker current;
  Index step = 0;
  model::for_each_visit(c, [&](const Visit& visit) {
    step = visit.worker == std::exchange(current, visit.worker) ? step + 1 : 1;
    if (!holds_cell(visit.leaf) || ++visitors.count > 2) return;
    visitors.first_few.push_back(fmt::format("{}, step {}: the tile at ({})", worker_name(c, visit.worker), step - 1,
                                             model::cell_text(c.space, visit.leaf)));
  });
  return visitors;
}

// "s=5 + origin 3 = 8, inside [0, 17)"
std::string axis_text(const Case& c, std::span<const AxisWindow> window, AxisId axis, std::optional<Index> bound,
                      const Coords& x) {
  const model::AxisPlace place = model::place_along(c, window, axis, bound, x);
  const AxisWindow* listed = model::window_along(window, axis);
  std::string text = fmt::format("{}={}", c.space[axis].name, x[axis]);
  if (listed != nullptr && listed->at) {
    text += fmt::format(" is at {}", model::integer_at(c, *listed->at, x));
  } else if (const Index origin = listed != nullptr ? model::integer_at(c, listed->origin, x) : 0; origin != 0) {
    text += fmt::format(" + origin {}", origin);
    if (listed->boundary != Boundary::Clamp) text += fmt::format(" = {}", place.a);
  }
  const std::string range = fmt::format("[{}, {})", place.lo, place.hi ? std::to_string(*place.hi) : "inf");
  if (listed == nullptr || listed->boundary != Boundary::Clamp)
    return fmt::format("{} lies {} {}", text, place.masked ? "outside" : "inside", range);
  if (place.masked) return fmt::format("{} is clamped to {}, which is empty", text, range);
  return fmt::format("{}, clamped to {}, is {}", text, range, place.a);
}

// The axes of the operand's window: those that mask the cell, or else all that are listed.
std::string window_text(const Case& c, const Coords& x) {
  const model::AxisSet masked = model::windowed_place(c, x).masked;
  std::vector<std::string> axes;
  for (AxisId axis : c.space.ids()) {
    if (masked.empty() ? model::window_along(c.operand.window, axis) != nullptr : masked.contains(axis))
      axes.push_back(axis_text(c, c.operand.window, axis, model::operand_bound(c.operand, axis), x));
  }
  return joined(axes, "; ");
}

std::string output_mask_text(const Case& c, const Coords& x) {
  const OutputLayout& layout = *c.output.layout;
  std::vector<std::string> axes;
  for (AxisId axis : c.space.ids()) {
    const std::optional<Index> bound = model::bound_of(layout.dims, axis);
    if (model::place_along(c, layout.window, axis, bound, x).masked)
      axes.push_back(axis_text(c, layout.window, axis, bound, x));
  }
  return "not written: in the output's window, " + joined(axes, "; ");
}

std::string_view masked_result(Masked masked) {
  if (masked == Masked::Zero) return "+0";
  return masked == Masked::Untouched ? "left untouched" : "decoded from code 0";
}

std::string page_text(const Case& c, const Coords& x) {
  const model::PageLookup lookup = model::look_up_page(c, model::windowed_place(c, x).a);
  return fmt::format("{} = {}{}{}page {}, slot {}", entry_name(c, lookup), lookup.entry, kArrow,
                     lookup.entry == lookup.page ? "" : "outside the pool, so the last ", lookup.page, lookup.slot);
}

std::string bytes_text(const Case& c, const Encoded& encoded, const model::Place& place) {
  const auto field_text = [&](int field) {
    return byte_text(c, encoded.codes, model::field_index(c, encoded, place.a, field));
  };
  std::string text = field_text(0);
  if (encoded.fields > 1) text += fmt::format(" to {} ({} fields)", field_text(encoded.fields - 1), encoded.fields);
  if (const std::optional<Lookup>& lookup = encoded.lookup; lookup && !lookup->scattered) {
    text = fmt::format("{}[{}] = {}{}{}", c.buffer(lookup->table.buffer).name, model::index_of(lookup->table, place.a),
                       model::integer_at(c, lookup->table, place.a), kArrow, text);
  }
  if (encoded.high) text += " and " + byte_text(c, *encoded.high, model::index_of(*encoded.high, place.a));
  return text;
}

// "e4m3 0x38"
std::string code_text(const Encoded& encoded, std::uint32_t code) {
  const Type type = encoded.codes.type;
  if (!encoded.high && encoded.fields == 1)
    return fmt::format("{} {}", tile_verify::name_of(type), hex_text(code, bits_of(type)));
  const int bits = model::code_bits(encoded);
  return fmt::format("u{} {}", bits, hex_text(code, bits));
}

// "(3 - 8) * (0.25 * 2) / 4 + 1", bracketed as it is rounded.
std::string formula_text(const Case& c, const Encoded& encoded, std::uint32_t code, const model::Place& place) {
  const auto side = [&](const Side& one) { return number_text(model::side_value(c, one, place)); };
  std::string text = number_text(model::plain_value(c, encoded, code));
  if (encoded.zero) text = fmt::format("({} - {})", text, side(*encoded.zero));
  std::vector<std::string> scales(encoded.scales.size());
  std::ranges::transform(encoded.scales, scales.begin(), side);
  if (!scales.empty()) text += " * " + (scales.size() == 1 ? scales[0] : "(" + joined(scales, " * ") + ")");
  if (encoded.divisor) text += " / " + side(*encoded.divisor);
  if (encoded.bias) text += " + " + side(*encoded.bias);
  return text;
}

bool has_steps(const Encoded& encoded) {
  return encoded.zero || !encoded.scales.empty() || encoded.divisor || encoded.bias;
}

std::string side_text(const Case& c, const Side& side, const model::Place& place) {
  std::string value = number_text(model::side_value(c, side, place));
  const Encoded* tensor = side_tensor(side);
  if (tensor == nullptr) return value;
  const std::uint32_t code = model::code_of(c, *tensor, place);
  const std::string formula = has_steps(*tensor) ? formula_text(c, *tensor, code, place) + " = " : "";
  const std::string source = model::axes_of(*tensor).meets(place.masked) ? "masked" : bytes_text(c, *tensor, place);
  return joined(std::array{source, code_text(*tensor, code), formula + value}, kArrow);
}

// A line for each side, and after it those of its own sides.
void explain_sides(const Case& c, const Encoded& encoded, const model::Place& place, const std::string& owner,
                   std::vector<ReportLine>& lines) {
  model::for_each_side(encoded, {}, [&](const Side& side, const model::Path& path) {
    const std::string label = path.item >= 0 ? "scale" : path.key;
    lines.push_back({label, (owner.empty() ? "" : "of " + owner + ": ") + side_text(c, side, place)});
    const std::string own = path.item >= 0 ? fmt::format("scales[{}]", path.item) : path.key;
    if (const Encoded* tensor = side_tensor(side))
      explain_sides(c, *tensor, place, owner.empty() ? own : fmt::format("{}.{}", owner, own), lines);
  });
}

void explain_value(const Case& c, const Coords& x, const model::Place& place, std::vector<ReportLine>& lines) {
  const Encoded& values = c.operand.values;
  const bool masked = !place.masked.empty();
  if (!masked && c.operand.paging) lines.push_back({"page", page_text(c, x)});
  if (!masked) lines.push_back({"byte", bytes_text(c, values, place)});
  const std::uint32_t code = masked ? 0 : model::code_of(c, values, place);
  const std::string book = values.codebook ? fmt::format("{}[{}] = ", c.buffer(*values.codebook).name, code) : "";
  const std::string plain = book + number_text(model::plain_value(c, values, code));
  lines.push_back({"code", joined(std::array{code_text(values, code), plain}, kArrow)});
  explain_sides(c, values, place, "", lines);
  if (c.output.type == OutputType::Code) return;
  const std::string value = number_text(model::decoded_value(c, values, code, place));
  lines.push_back({"value", has_steps(values) ? formula_text(c, values, code, place) + " = " + value : value});
}

std::string landing_text(const Case& c, const Coords& x, const model::Place& place) {
  const std::optional<Index> element = model::output_element(c, x);
  if (!element) return output_mask_text(c, x);
  const std::optional<std::uint32_t> bits = model::output_bits_at(c, place);
  return fmt::format("element {}, byte {}: {}", count_text(*element), count_text(*element * output_element_bytes(c)),
                     bits ? fmt::format("{} {}", name_of(c.output.type), element_text(c, *bits)) : "not written");
}

void check_inside(const Space& space, const Coords& x) {
  for (AxisId axis : space.ids()) {
    if (x[axis] >= 0 && x[axis] < space[axis].extent) continue;
    throw BadInput(fmt::format("{}={} lies outside the space, where that axis has extent {}", space[axis].name, x[axis],
                               space[axis].extent));
  }
}

}  // namespace

std::string entry_name(const Case& c, const model::PageLookup& lookup) {
  const Paging& paging = *c.operand.paging;
  const std::string& table = c.buffer(paging.table.buffer).name;
  if (!paging.row_start) return fmt::format("{}[{}, {}]", table, lookup.row, lookup.column);
  return fmt::format("{}[{}] (row {}, column {})", table, lookup.table_index, lookup.row, lookup.column);
}

std::string read_text(const Case& c, const Coords& x) {
  if (!model::output_element(c, x)) return output_mask_text(c, x);
  const model::Place place = model::operand_place(c, x);
  if (!place.masked.empty())
    return fmt::format("{}{}masked: {}", window_text(c, x), kArrow, masked_result(c.output.masked));
  const Encoded& values = c.operand.values;
  const std::uint32_t code = model::code_of(c, values, place);
  std::vector<std::string> steps;
  if (model::windowed_place(c, x).a != x) steps.push_back(window_text(c, x));
  if (c.operand.paging) steps.push_back(page_text(c, x));
  steps.push_back(bytes_text(c, values, place));
  steps.push_back(code_text(values, code));
  if (c.output.type != OutputType::Code) steps.push_back(formula_text(c, values, code, place));
  return joined(steps, kArrow);
}

std::string visitors_text(const Case& c, const Coords& x) {
  if (c.kernel) return "not known: the case names its own kernel";
  if (std::max(model::leaf_count(c), model::worker_count(c)) > kMostLeavesSearched)
    return fmt::format("not searched for: the walk has over {} tiles or workers", count_text(kMostLeavesSearched));
  const Visitors visitors = visitors_of(c, x);
  if (visitors.count == 0) return "none: no worker visits this cell, so it is not written";
  const Index more = visitors.count - std::ssize(visitors.first_few);
  return joined(visitors.first_few, "; ") + (more > 0 ? fmt::format("; and {} more", count_text(more)) : "");
}

}  // namespace diagnosis

std::vector<ReportLine> explain(const Case& c, const Coords& cell) {
  using namespace diagnosis;
  check_inside(c.space, cell);
  std::vector<ReportLine> lines{{"cell", model::cell_text(c.space, cell)}, {"worker", visitors_text(c, cell)}};
  const model::Place place = model::operand_place(c, cell);
  const std::string window = window_text(c, cell);
  if (place.masked.empty()) {
    lines.push_back({"mask", window.empty() ? "not masked" : "not masked: " + window});
  } else {
    lines.push_back({"mask", fmt::format("masked, so {}: {}", masked_result(c.output.masked), window)});
  }
  if (place.masked.empty() || c.output.masked == Masked::CodeZero) explain_value(c, cell, place, lines);
  lines.push_back({"output", landing_text(c, cell, place)});
  return lines;
}

}  // namespace tile_verify
