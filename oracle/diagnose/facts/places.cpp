#include "facts/places.hpp"

#include <fmt/format.h>

#include <bit>

#include "model/decode.hpp"
#include "model/paging.hpp"
#include "model/parts.hpp"
#include "support/text.hpp"

namespace tile_verify::diagnosis {
namespace {

// The coordinates at which a tensor holds this value, if it does. Axes that it lacks are 0.
std::optional<Coords> coordinates_of(const Tensor& tensor, Index index) {
  std::vector<const Dim*> by_stride;
  Index rest = index - tensor.offset;
  for (const Dim& dim : tensor.dims) {
    if (dim.stride < 0) rest -= dim.stride * (dim.extent - 1);
    if (dim.stride != 0 && dim.extent > 1) by_stride.push_back(&dim);
  }
  std::ranges::sort(by_stride, std::greater{}, [](const Dim* dim) { return std::abs(dim->stride); });
  std::vector<Index> digits(tensor.dims.size());
  for (const Dim* dim : by_stride) {
    const Index steps = std::clamp<Index>(rest / std::abs(dim->stride), 0, dim->extent - 1);
    rest -= steps * std::abs(dim->stride);
    digits[dim - tensor.dims.data()] = dim->stride < 0 ? dim->extent - 1 - steps : steps;
  }
  if (rest != 0) return std::nullopt;
  Coords at;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const Dim& dim = tensor.dims[i];
    at[dim.axis] = at[dim.axis] * dim.extent + digits[i];
  }
  return at;
}

// "page 7, slot 3, d=0", of the operand's codes. Empty for any other bytes.
std::string place_text(const Case& c, const std::string& buffer, Index bit) {
  const Tensor& codes = c.operand.values.codes;
  if (c.buffer(codes.buffer).name != buffer) return {};
  const std::optional<Coords> at = coordinates_of(codes, bit / bits_of(codes.type));
  if (!at) return {};
  const std::optional<Paging>& paging = c.operand.paging;
  std::vector<std::string> parts;
  if (paging) parts.push_back(fmt::format("page {}, slot {}", (*at)[paging->sequence], (*at)[paging->position]));
  for (const AxisId axis : c.space.ids()) {
    if (!model::axes_of(codes.dims).contains(axis)) continue;
    if (paging && (axis == paging->sequence || axis == paging->position)) continue;
    parts.push_back(fmt::format("{}={}", c.space[axis].name, (*at)[axis]));
  }
  return joined(parts, ", ");
}

// "scale", or "bias's scale".
std::string role_of(const model::Path& path, std::size_t depth) {
  if (depth == 0) return {};
  const std::string own = path.item >= 0 ? "scale" : path.key;
  return depth == 1 ? own : role_of(*path.parent, depth - 1) + "'s " + own;
}

std::uint64_t bits_that_matter(const Provenance::Load& load) {
  return load.used_bits != 0 ? load.used_bits : load.touched_bits;
}

}  // namespace

std::vector<Need> needs_of(const Case& c, const Coords& cell) {
  const model::Place place = model::operand_place(c, cell);
  std::vector<Need> needs;
  if (!place.masked.empty() && c.output.masked != Masked::CodeZero) return needs;
  model::for_each_encoded(c, [&](const Encoded& encoded, const model::Path& path, std::size_t depth) {
    if (depth > 0 && c.output.type == OutputType::Code) return;
    const std::string role = role_of(path, depth);
    const auto add = [&](const Tensor& tensor, Index index) {
      needs.push_back({&tensor, role, cell, place.a, index * bits_of(tensor.type), bits_of(tensor.type)});
    };
    if (model::axes_of(encoded).meets(place.masked)) return;
    for (int field = 0; field < encoded.fields; ++field)
      add(encoded.codes, model::field_index(c, encoded, place.a, field));
    if (encoded.high) add(*encoded.high, model::index_of(*encoded.high, place.a));
  });
  return needs;
}

std::uint64_t overlap(const Case& c, const Need& need, const Provenance::Load& load) {
  const Index first = std::max<Index>(need.first_bit - 8 * load.access.offset, 0);
  const Index end = std::min(need.first_bit + need.bits - 8 * load.access.offset, 8 * load.access.bytes);
  if (first >= end || c.buffer(need.tensor->buffer).name != load.access.buffer) return 0;
  return ~std::uint64_t{0} >> (64 - (end - first)) << first;
}

Index first_used_bit(const Provenance::Load& load) {
  return 8 * load.access.offset + std::countr_zero(bits_that_matter(load)) % 64;
}

std::string used_bytes_text(const Provenance::Load& load) {
  const Index first = first_used_bit(load);
  const Index last = 8 * load.access.offset + static_cast<Index>(std::bit_width(bits_that_matter(load))) - 1;
  std::string text = fmt::format("{} byte {}", load.access.buffer, count_text(first / 8));
  if (last / 8 != first / 8 || last - first == 7) return text;
  return first == last ? fmt::format("{}, bit {}", text, first % 8)
                       : fmt::format("{}, bits {}-{}", text, first % 8, last % 8);
}

std::string index_text(std::span<const Case> operands, const Provenance::Load& load) {
  const Index byte = first_used_bit(load) / 8;
  std::string text;
  for (const Case& c : operands) {
    model::for_each_index_tensor(c, [&](const Tensor& tensor, const model::Path&) {
      const Buffer& buffer = c.buffer(tensor.buffer);
      const Index index = byte * 8 / bits_of(tensor.type);
      if (buffer.name != load.access.buffer || index >= model::capacity_of(buffer, tensor.type)) return;
      std::string subscript = std::to_string(index);
      const std::optional<Paging>& paging = c.operand.paging;
      const bool is_table = paging && &tensor == &paging->table && !paging->row_start;
      if (const auto at = is_table ? coordinates_of(tensor, index) : std::nullopt) {
        subscript = fmt::format("{}, {}", (*at)[paging->sequence], (*at)[paging->position]);
      }
      text = fmt::format("{}[{}] = {}", buffer.name, subscript,
                         model::integer_of_code(tensor.type, model::code_at(buffer, tensor.type, index)));
    });
  }
  return fmt::format("{} at {}", text.empty() ? used_bytes_text(load) : text, load.source);
}

std::string load_text(std::span<const Case> operands, const Provenance& provenance, const Provenance::Load& load) {
  std::vector<std::string> steps;
  for (const std::size_t index : load.indices) steps.push_back(index_text(operands, provenance.loads[index]));
  if (steps.size() > 1) steps = {joined(steps, " and ")};
  for (const Case& c : operands) {
    std::string place = place_text(c, load.access.buffer, first_used_bit(load));
    if (place.empty()) continue;
    steps.push_back(std::move(place));
    break;
  }
  steps.push_back(fmt::format("{} at {}", used_bytes_text(load), load.source));
  return joined(steps, "  ->  ");
}

}  // namespace tile_verify::diagnosis
