// Edits that bring one integer nearer to 0.
#include <algorithm>

#include "contents.hpp"
#include "edits.hpp"
#include "model/parts.hpp"
#include "model/tensor.hpp"

namespace tile_verify::shrinker {
namespace {

using NumberVisitor = std::function<void(Index&)>;

void visit_if_given(std::optional<Index>& number, const NumberVisitor& visit) {
  if (number) visit(*number);
}

void visit_if_constant(IndexSource& source, const NumberVisitor& visit) {
  if (auto* constant = std::get_if<Index>(&source)) visit(*constant);
}

void visit_dims(std::vector<Dim>& dims, Index& offset, const NumberVisitor& visit) {
  visit(offset);
  for (Dim& dim : dims) {
    visit(dim.extent);
    visit(dim.stride);
  }
}

void visit_level(Level& level, const NumberVisitor& visit) {
  for (auto* number : {&level.group, &level.fillers, &level.launch, &level.shared_by}) visit_if_given(*number, visit);
  if (level.order) visit(level.order->width);
  if (level.range) {
    visit(level.range->base);
    visit(level.range->count);
  }
  for (Cut& cut : level.cuts) {
    visit(cut.tile);
    visit_if_given(cut.across, visit);
    visit_if_given(cut.block, visit);
    if (cut.routed) visit_if_constant(*cut.routed, visit);
  }
}

std::vector<Index> nearer_to_zero(Index number) {
  // Stepping by 1 from a large number would take for ever.
  const Index least_step = number > -64 && number < 64 ? (number < 0 ? -1 : 1) : number / 16;
  std::vector<Index> nearer;
  for (Index smaller : {Index{0}, Index{1}, Index{2}, number / 2, number - number / 4, number - least_step}) {
    const bool is_nearer = number < 0 ? smaller > number : smaller < number && smaller >= 0;
    if (is_nearer && std::ranges::count(nearer, smaller) == 0) nearer.push_back(smaller);
  }
  return nearer;
}

void set_entry(Case& c, Tensor& tensor, Index index, Index entry) {
  std::vector<Index> integers = integers_in(c.buffer(tensor.buffer), tensor.type);
  integers[static_cast<std::size_t>(index)] = entry;
  store_integers(c, tensor, integers);
}

}  // namespace

void for_each_number(Case& c, const NumberVisitor& visit) {
  visit(c.read.width);
  if (c.plane_width != Case{}.plane_width) visit(c.plane_width);
  for (Level& level : c.levels) visit_level(level, visit);
  model::for_each_window(c, [&](AxisWindow& window, const model::Path&) {
    visit_if_constant(window.origin, visit);
    visit_if_constant(window.from, visit);
    if (window.until) visit_if_constant(*window.until, visit);
  });
  model::for_each_tensor(c, [&](Tensor& tensor, const model::Path&) { visit_dims(tensor.dims, tensor.offset, visit); });
  if (c.output.layout) {
    visit_dims(c.output.layout->dims, c.output.layout->offset, visit);
    visit(c.output.layout->size);
  }
}

void for_each_entry(Case& c, const std::function<void(Tensor&, Index, Index)>& visit) {
  constexpr Index kMostEntries = 32;
  model::for_each_index_tensor(c, [&](Tensor& tensor, const model::Path&) {
    const Buffer& buffer = c.buffer(tensor.buffer);
    if (model::capacity_of(buffer, tensor.type) > kMostEntries) return;
    Index index = 0;
    for (Index entry : integers_in(buffer, tensor.type)) visit(tensor, index++, entry);
  });
}

void list_number_edits(Case& c, Edits& edits) {
  for_each_number(c, [&](Index& number) {
    for (Index smaller : nearer_to_zero(number)) edits.emplace_back([&number, smaller] { number = smaller; });
  });
}

void list_entry_edits(Case& c, Edits& edits) {
  for_each_entry(c, [&](Tensor& tensor, Index index, Index entry) {
    for (Index smaller : nearer_to_zero(entry))
      edits.emplace_back([&c, &tensor, index, smaller] { set_entry(c, tensor, index, smaller); });
  });
}

}  // namespace tile_verify::shrinker
