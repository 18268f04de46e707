#include "formats/format_use.hpp"

#include "support/checked.hpp"
#include "support/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>

namespace tile_verify {

void refuse_shape(const std::string& sentence) { throw Refused(Refusal::Malformed, "", sentence); }

std::vector<Dim> row_major_dims(const Space& space) {
  std::vector<Dim> dims(space.rank());
  Index stride = 1;
  for (std::size_t i = dims.size(); i-- > 0;) {
    dims[i] = {static_cast<AxisId>(i), space.axes[i].extent, stride};
    stride = checked::times(stride, dims[i].extent);
  }
  return dims;
}

BufferId add_named_buffer(Case& c, std::string name, StoredBytes bytes) {
  while (std::ranges::count(c.buffers, name, &Buffer::name) > 0) name += '_';
  return c.add_buffer({std::move(name), std::move(bytes)});
}

FormatUse::FormatUse(Case& c, const NamedFormat& given)
    : case_(c), given_(given), dims_(c.operand.values.codes.dims), offset_(c.operand.values.codes.offset) {
  if (c.space.rank() == 0) refuse_shape("a format needs the case's space");
  if (dims_.empty()) dims_ = row_major_dims(c.space);
}

Index FormatUse::group_or(Index usual) const {
  const Index group = given_.group.value_or(usual);
  if (group < 1) refuse_shape(fmt::format(R"({} needs a "group" of at least 1)", given_.name));
  return group;
}

std::optional<BufferId> FormatUse::find_part(std::string_view name) const {
  if (const auto named = given_.parts.find(name); named != given_.parts.end()) return named->second;
  const auto found = std::ranges::find(case_.buffers, name, &Buffer::name);
  if (found == case_.buffers.end()) return std::nullopt;
  return static_cast<BufferId>(found - case_.buffers.begin());
}

BufferId FormatUse::part(std::string_view name) const {
  const std::optional<BufferId> found = find_part(name);
  if (!found)
    refuse_shape(fmt::format(R"({0} needs its {1}: name a buffer "{1}", or add "{1}": BUFFER to the operand)",
                             given_.name, name));
  return *found;
}

BufferId FormatUse::add_codebook(std::string_view what, std::span<const float> values) {
  Bytes bytes(values.size_bytes());
  std::memcpy(bytes.data(), values.data(), bytes.size());
  return add_named_buffer(case_, std::string(what), StoredBytes::owning(std::move(bytes), Type::F32));
}

Tensor FormatUse::add_table(std::string_view what, Type type, std::span<const Index> entries) {
  Bytes bytes;
  for (const Index entry : entries) {
    for (int shift = 0; shift < bits_of(type); shift += 8) bytes.push_back(static_cast<std::uint8_t>(entry >> shift));
  }
  return {add_named_buffer(case_, std::string(what), StoredBytes::owning(std::move(bytes), type)), type};
}

std::vector<Dim> FormatUse::in_each_block(std::initializer_list<Digit> digits) const {
  const AxisId axis = case_.space.last();
  std::vector<Dim> dims{{axis, 1, 0}};
  for (const Dim& dim : dims_) dims[0].extent = checked::times(dims[0].extent, dim.axis == axis ? dim.extent : 1);
  for (const Digit& digit : digits) {
    dims[0].extent = ceil_div(dims[0].extent, digit.extent);
    dims.push_back({axis, digit.extent, digit.stride});
  }
  return dims;
}

Index FormatUse::whole(Index extent, Index block, std::string_view what) const {
  if (extent % block != 0)
    refuse_shape(fmt::format("{} needs {} to be a multiple of {}, and it is {}", given_.name, what, block, extent));
  return extent / block;
}

// Blocks and groups run along this dim.
std::size_t FormatUse::line_dim() const {
  for (std::size_t i = dims_.size(); i-- > 0;) {
    if (dims_[i].axis != case_.space.last()) continue;
    if (dims_[i].stride == 1) return i;
    break;
  }
  refuse_shape(fmt::format("{} packs values along the last axis, {}, which must have a stride of 1", given_.name,
                           excerpt(case_.space[case_.space.last()].name)));
}

void FormatUse::require_row_major() const {
  if (dims_ != row_major_dims(case_.space) || offset_ != 0)
    refuse_shape(given_.name + " stores a dense, row-major tensor: it takes no other dims, layout or offset");
}

Tensor FormatUse::field(Index block_bytes, Index byte, Type type, std::initializer_list<Digit> digits) const {
  Index block = 1;
  for (const Digit& digit : digits) block *= digit.extent;
  const Index block_stride = block_bytes * 8 / bits_of(type);
  const auto in_blocks = [&](Index values, std::string_view what) {
    return checked::times(whole(values, block, what), block_stride);
  };
  const Dim& line = dims_[line_dim()];
  const Index blocks = whole(line.extent, block, "the extent of " + excerpt(case_.space[line.axis].name));

  Tensor tensor{given_.buffer, type, {}, checked::plus(in_blocks(offset_, "the offset"), byte * 8 / bits_of(type))};
  for (const Dim& dim : dims_) {
    if (&dim != &line) {
      tensor.dims.push_back({dim.axis, dim.extent, in_blocks(dim.stride, "every stride")});
      continue;
    }
    tensor.dims.push_back({dim.axis, blocks, block_stride});
    for (const Digit& digit : digits) tensor.dims.push_back({dim.axis, digit.extent, digit.stride});
  }
  return tensor;
}

Tensor FormatUse::grouped(std::string_view part_name, Type type, Index group) const {
  const std::size_t line = line_dim();
  if (std::ranges::count(dims_, dims_[line].axis, &Dim::axis) > 1) whole(dims_[line].extent, group, "a chunk of a row");
  std::vector<Dim> dims = dims_;
  dims[line].extent = ceil_div(dims[line].extent, group);

  std::vector<std::size_t> finest_first(dims.size());
  std::iota(finest_first.begin(), finest_first.end(), 0);
  std::ranges::sort(finest_first, {}, [&](std::size_t i) { return std::pair(dims_[i].stride, dims.size() - i); });
  Index stride = 1;
  for (std::size_t i : finest_first) {
    if (dims[i].stride == 0) continue;
    dims[i].stride = stride;
    stride = checked::times(stride, dims[i].extent);
  }
  dims.insert(dims.begin() + static_cast<std::ptrdiff_t>(line) + 1, {dims[line].axis, group, 0});
  return {part(part_name), type, std::move(dims)};
}

Tensor FormatUse::flat_grouped(std::string_view part_name, Type type, Index group) const {
  require_row_major();
  const Index cells = checked::times(dims_[0].extent, dims_[0].stride);
  Tensor tensor{part(part_name), type};
  for (const Dim& dim : dims_) {
    const Index span = dim.extent * dim.stride;
    // A lone axis always gets whole groups, which also cover the nibble that pads an odd length.
    if (dim.stride % group == 0) {
      tensor.dims.push_back({dim.axis, dim.extent, dim.stride / group});
    } else if (dims_.size() > 1 && span <= group && (group % span == 0 || cells <= group)) {
      tensor.dims.push_back({dim.axis, dim.extent, 0});
    } else if (group % dim.stride == 0 && (span % group == 0 || span == cells)) {
      tensor.dims.push_back({dim.axis, ceil_div(span, group), 1});
      tensor.dims.push_back({dim.axis, group / dim.stride, 0});
    } else if (dim.extent > 1) {
      refuse_shape(
          fmt::format("{} has groups of {} over the flattened tensor, which do not line up with the axis {}; "
                      "give the space one axis of {} values",
                      given_.name, group, excerpt(case_.space[dim.axis].name), cells));
    }
  }
  return tensor;
}

Index FormatUse::rows() const {
  if (case_.space.rank() < 2) refuse_shape(given_.name + " stores a matrix, so the space needs two axes or more");
  require_row_major();
  return dims_[dims_.size() - 2].extent;
}

Tensor FormatUse::matrix(BufferId buffer, Type type, std::initializer_list<Digit> row_digits,
                         std::initializer_list<Digit> column_digits, Index values_each) const {
  const Index cells_each = rows() * columns();
  Tensor tensor{buffer, type};
  for (const Dim& dim : std::span(dims_).first(dims_.size() - 2))
    tensor.dims.push_back({dim.axis, dim.extent, checked::times(dim.stride / cells_each, values_each)});
  for (const Digit& digit : row_digits) tensor.dims.push_back({dims_.end()[-2].axis, digit.extent, digit.stride});
  for (const Digit& digit : column_digits) tensor.dims.push_back({dims_.back().axis, digit.extent, digit.stride});
  return tensor;
}

}  // namespace tile_verify
