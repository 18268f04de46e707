// Edits that drop one feature.
#include <cmath>
#include <utility>

#include "edits.hpp"
#include "model/decode.hpp"
#include "model/paging.hpp"
#include "model/parts.hpp"
#include "support/integers.hpp"

namespace tile_verify::shrinker {
namespace {

template <class T>
void offer_reset(T& field, Edits& edits, const T& plain = {}) {
  if (!(field == plain)) edits.emplace_back([&field, plain] { field = plain; });
}

template <class T>
void offer_each_removal(std::vector<T>& items, Edits& edits) {
  for (auto item = items.begin(); item != items.end(); ++item)
    edits.emplace_back([&items, item] { items.erase(item); });
}

// The first cell and the last, where a tensor's value is taken to stand for it.
std::array<Coords, 2> corners_of(const Space& space) {
  Coords last = space.extents();
  for (AxisId axis : space.ids()) --last[axis];
  return {Coords{}, last};
}

void offer_constants(const Case& c, IndexSource& source, Edits& edits) {
  if (!std::holds_alternative<Tensor>(source)) return;
  for (const Coords& x : corners_of(c.space))
    edits.emplace_back([&c, &source, x] { source = model::integer_at(c, source, x); });
}

void list_level_edits(Case& c, Edits& edits) {
  offer_reset(c.levels, edits);
  offer_each_removal(c.levels, edits);
  for (Level& level : c.levels) {
    offer_each_removal(level.cuts, edits);
    offer_reset(level.range, edits);
    offer_reset(level.order, edits);
    offer_reset(level.group, edits);
    offer_reset(level.fillers, edits);
    offer_reset(level.launch, edits);
    offer_reset(level.shared_by, edits);
    offer_reset(level.scope, edits);
  }
  model::for_each_cut(c, [&](Cut& cut, const model::Path&) {
    offer_reset(cut, edits, Cut{cut.axis, cut.tile});
    offer_reset(cut.across, edits);
    offer_reset(cut.spread, edits);
    offer_reset(cut.dim, edits);
    offer_reset(cut.reversed, edits);
    offer_reset(cut.routed, edits);
    offer_reset(cut.block, edits);
    if (cut.routed) offer_constants(c, *cut.routed, edits);
  });
}

void list_window_edits(Case& c, Edits& edits) {
  offer_each_removal(c.operand.window, edits);
  if (c.output.layout) offer_each_removal(c.output.layout->window, edits);
  model::for_each_window(c, [&](AxisWindow& window, const model::Path&) {
    offer_reset(window.origin, edits);
    offer_reset(window.at, edits);
    offer_reset(window.from, edits);
    offer_reset(window.until, edits);
    offer_reset(window.boundary, edits);
    offer_constants(c, window.origin, edits);
    offer_constants(c, window.from, edits);
    if (window.until) offer_constants(c, *window.until, edits);
    if (window.at)
      edits.emplace_back([&] { window.origin = model::integer_at(c, *std::exchange(window.at, {}), Coords{}); });
  });
}

void offer_side_as_number(const Case& c, Side& side, Edits& edits) {
  if (side_tensor(side) == nullptr) return;
  edits.emplace_back([&c, &side] {
    const float value = model::side_value(c, side, model::operand_place(c, Coords{}));
    // A case file cannot state NaN.
    side = F32::of(std::isnan(value) ? 3.0F : value);
  });
}

void list_decoding_edits(Case& c, Edits& edits) {
  model::for_each_encoded(c, [&](Encoded& encoded, const model::Path& path, std::size_t) {
    if (has_decoding(encoded)) edits.emplace_back([&encoded] { encoded = {.codes = encoded.codes}; });
    offer_reset(encoded.high, edits);
    offer_reset(encoded.codebook, edits);
    offer_reset(encoded.zero, edits);
    offer_reset(encoded.divisor, edits);
    offer_reset(encoded.bias, edits);
    offer_each_removal(encoded.scales, edits);
    model::for_each_side(encoded, path, [&](Side& side, const model::Path&) { offer_side_as_number(c, side, edits); });
  });
}

// Two dims of one axis as one, at the finer one's stride.
void offer_merged_dims(std::vector<Dim>& dims, Edits& edits) {
  for (auto outer = dims.begin(); outer != dims.end(); ++outer) {
    const auto inner = std::ranges::find(outer + 1, dims.end(), outer->axis, &Dim::axis);
    if (inner == dims.end() || outer->extent <= 1) continue;
    edits.emplace_back([&dims, outer, inner] {
      inner->extent = saturating_mul(inner->extent, outer->extent);
      dims.erase(outer);
    });
  }
}

}  // namespace

void list_feature_edits(Case& c, Edits& edits) {
  offer_reset(c.output.layout, edits);
  offer_reset(c.read, edits);
  offer_reset(c.operand.window, edits);
  offer_reset(c.operand.paging, edits);
  if (c.operand.paging) offer_reset(c.operand.paging->row_start, edits);
  list_decoding_edits(c, edits);
  list_level_edits(c, edits);
  list_window_edits(c, edits);
  offer_reset(c.output.type, edits);
  offer_reset(c.output.masked, edits);
  offer_reset(c.read.guard, edits);
  offer_reset(c.read.delivery, edits);
  offer_reset(c.read.prefetch, edits);
  offer_reset(c.plane_width, edits, Case{}.plane_width);
  model::for_each_tensor(c, [&](Tensor& tensor, const model::Path&) {
    offer_each_removal(tensor.dims, edits);
    offer_merged_dims(tensor.dims, edits);
  });
}

}  // namespace tile_verify::shrinker
