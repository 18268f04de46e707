// Edits that drop the bytes that no tensor reaches.
#include <algorithm>
#include <utility>

#include "model/paging.hpp"
#include "model/parts.hpp"
#include "support/integers.hpp"

#include "edits.hpp"

namespace tile_verify::shrinker {
namespace {

// The bytes that tensors reach. None where a codebook or a `row_start` may read anywhere.
std::optional<std::pair<Index, Index>> bytes_reached(const Case& c, BufferId id) {
  const auto& paging = c.operand.paging;
  bool anywhere = paging && paging->row_start && paging->table.buffer == id;
  model::for_each_encoded(
      c, [&](const Encoded& encoded, const model::Path&, std::size_t) { anywhere |= encoded.codebook == id; });
  if (anywhere) return std::nullopt;
  std::pair<Index, Index> bytes{c.buffer(id).size(), 0};
  model::for_each_tensor(c, [&](const Tensor& tensor, const model::Path&) {
    const auto reach = model::reach_of(tensor.dims, tensor.offset);
    if (tensor.buffer != id || !reach) return;
    const int bits = bits_of(tensor.type);
    bytes = {std::min(bytes.first, reach->first * bits / 8),
             std::max(bytes.second, ceil_div((reach->second + 1) * bits, 8))};
  });
  return std::pair{std::min(bytes.first, bytes.second), bytes.second};
}

void trim(Case& c, BufferId id) {
  // Small enough to write out, and the front goes in steps that keep every load's alignment.
  constexpr Index kMostStored = Index{1} << 20;
  constexpr Index kAlignment = 128;
  const auto reached = bytes_reached(c, id);
  if (!reached) return;
  Buffer& buffer = c.buffer(id);
  const Index first = reached->first / kAlignment * kAlignment;
  const Index end = reached->second;
  auto* random = std::get_if<RandomBytes>(&buffer.source);
  if (random != nullptr && buffer.patches.empty()) {
    random->size = end;
  } else if (end - first <= kMostStored) {
    const auto* stored = std::get_if<StoredBytes>(&buffer.source);
    std::optional<Type> listed = stored != nullptr ? stored->values_type : std::nullopt;
    if (listed && (end - first) % (bits_of(*listed) / 8) != 0) listed.reset();
    Bytes kept(static_cast<std::size_t>(end - first));
    buffer.read(first, kept);
    buffer = {buffer.name, StoredBytes::owning(std::move(kept), listed)};
    model::for_each_tensor(c, [&](Tensor& tensor, const model::Path&) {
      if (tensor.buffer == id) tensor.offset -= first * 8 / bits_of(tensor.type);
    });
  }
}

// Lowers the coarsest extent along an axis until the bound just covers `needed`.
void cut_bound(Tensor& tensor, AxisId axis, Index needed) {
  const auto coarsest = std::ranges::find(tensor.dims, axis, &Dim::axis);
  if (coarsest == tensor.dims.end() || *model::bound_of(tensor.dims, axis) <= needed) return;
  coarsest->extent = ceil_div(needed, *model::bound_of(tensor.dims, axis) / coarsest->extent);
}

// One past the last coordinate that a cell reads at, where a constant origin tells.
std::optional<Index> coordinates_needed(const Case& c, AxisId axis) {
  const AxisWindow* window = model::window_along(c.operand.window, axis);
  if (window == nullptr) return c.space[axis].extent;
  const auto* origin = std::get_if<Index>(&window->origin);
  if (origin == nullptr || window->at) return std::nullopt;
  return std::max<Index>(1, saturating_add(c.space[axis].extent, *origin));
}

void cut_operand_bound(Case& c, AxisId axis, Index needed) {
  auto& paging = c.operand.paging;
  Tensor& codes = c.operand.values.codes;
  if (paging && axis == paging->sequence) {
    cut_bound(paging->table, axis, needed);
    if (paging->row_start) cut_bound(*paging->row_start, axis, needed);
  } else if (paging && axis == paging->position) {
    cut_bound(paging->table, axis, ceil_div(needed, model::pool_of(c.operand).page_size));
  } else if (const auto bound = model::bound_of(codes.dims, axis); bound > needed) {
    const Index line = axis == c.space.last() ? c.read.width : 1;
    cut_bound(codes, axis, ceil_div(needed, line) * line);
    const Index kept = *model::bound_of(codes.dims, axis);
    model::for_each_value_tensor(c, [&](Tensor& tensor, const model::Path&) { cut_bound(tensor, axis, kept); });
  }
}

}  // namespace

void for_each_buffer_id(Case& c, const std::function<void(BufferId&)>& visit) {
  model::for_each_tensor(c, [&](Tensor& tensor, const model::Path&) { visit(tensor.buffer); });
  model::for_each_encoded(c, [&](Encoded& encoded, const model::Path&, std::size_t) {
    if (encoded.codebook) visit(*encoded.codebook);
  });
}

void tighten(Case& c) {
  for (AxisId axis : c.space.ids()) {
    if (const auto needed = coordinates_needed(c, axis)) cut_operand_bound(c, axis, *needed);
    const auto to_space = [&](Tensor& tensor, const model::Path&) { cut_bound(tensor, axis, c.space[axis].extent); };
    model::for_each_window(
        c, [&](AxisWindow& window, const model::Path& path) { model::for_each_window_tensor(window, path, to_space); });
    model::for_each_route(c, to_space);
  }
  for (std::size_t i = 0; i < c.buffers.size(); ++i) trim(c, static_cast<BufferId>(i));
}

void drop_unused_buffers(Case& c) {
  std::vector<bool> used(c.buffers.size());
  for_each_buffer_id(c, [&](BufferId id) { used[static_cast<std::size_t>(id)] = true; });
  std::vector<BufferId> moved_to(used.size());
  std::vector<Buffer> all = std::exchange(c.buffers, {});
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (used[i]) moved_to[i] = c.add_buffer(std::move(all[i]));
  }
  for_each_buffer_id(c, [&](BufferId& id) { id = moved_to[static_cast<std::size_t>(id)]; });
}

void list_buffer_edits(Case& c, Edits& edits) {
  edits.emplace_back([&c] { tighten(c); });
  for (std::size_t i = 0; i < c.buffers.size(); ++i) edits.emplace_back([&c, i] { trim(c, static_cast<BufferId>(i)); });
}

}  // namespace tile_verify::shrinker
