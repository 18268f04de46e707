#include "contents.hpp"

#include <algorithm>
#include <utility>

#include "edits.hpp"
#include "generator/tensors.hpp"
#include "model/tensor.hpp"

namespace tile_verify::shrinker {
namespace {

std::string unused_name(const Case& c, std::string name) {
  name.erase(name.find_last_not_of("0123456789") + 1);
  for (int n = 1;; ++n) {
    std::string numbered = name + std::to_string(n);
    if (std::ranges::count(c.buffers, numbered, &Buffer::name) == 0) return numbered;
  }
}

bool is_shared(Case& c, BufferId buffer) {
  int readers = 0;
  for_each_buffer_id(c, [&](BufferId id) { readers += id == buffer ? 1 : 0; });
  return readers > 1;
}

}  // namespace

Index make_dense(std::vector<Dim>& dims) {
  Index values = 1;
  for (Dim& dim : dims | std::views::reverse) {
    if (dim.stride == 0 && dim.extent != 0) continue;
    dim.stride = std::exchange(values, saturating_mul(values, dim.extent));
  }
  return values;
}

std::vector<Index> integers_in(const Buffer& buffer, Type type) {
  std::vector<Index> integers;
  for (Index i = 0; i < model::capacity_of(buffer, type); ++i)
    integers.push_back(model::integer_of_code(type, model::code_at(buffer, type, i)));
  return integers;
}

void store_codes(Case& c, Tensor& tensor, Type type, std::span<const Index> codes) {
  StoredBytes bytes = generator::stored_codes(
      type, std::ssize(codes), [&](Index i) { return static_cast<std::uint64_t>(codes[static_cast<std::size_t>(i)]); });
  const std::string name = c.buffer(tensor.buffer).name;
  if (is_shared(c, tensor.buffer)) {
    tensor.buffer = c.add_buffer({unused_name(c, name), std::move(bytes)});
  } else {
    c.buffer(tensor.buffer) = {name, std::move(bytes)};
  }
  tensor.type = type;
}

void store_integers(Case& c, Tensor& tensor, std::span<const Index> integers) {
  const bool narrow = std::ranges::all_of(integers, [](Index value) { return std::in_range<std::int32_t>(value); });
  store_codes(c, tensor, narrow ? Type::I32 : Type::I64, integers);
}

}  // namespace tile_verify::shrinker
