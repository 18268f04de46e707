#include "routes.hpp"

#include <algorithm>
#include <numeric>

#include "consumers/inputs.hpp"
#include "support/integers.hpp"

namespace tile_verify::probes {
namespace {

void store(ConsumerCase& c, BufferId id, Type type, std::span<const Index> values) {
  Bytes bytes;
  for (Index value : values) {
    for (int bit = 0; bit < bits_of(type); bit += 8) bytes.push_back(static_cast<std::uint8_t>(value >> bit));
  }
  c.buffers[static_cast<std::size_t>(id)].source = StoredBytes::owning(std::move(bytes), type);
}

}  // namespace

void draw_experts(ConsumerCase& c, bool may_drop, Choices& choices) {
  const auto& matmul = std::get<Matmul>(c.operation);
  const consumer::MatmulShape shape(matmul);
  std::vector<Index> in_use(static_cast<std::size_t>(shape.experts));
  std::iota(in_use.begin(), in_use.end(), 0);
  choices.shuffle(in_use);
  if (choices.chance(50)) in_use.resize(static_cast<std::size_t>(choices.between(shape.top_k, shape.experts)));
  if (choices.chance(20)) in_use.resize(static_cast<std::size_t>(shape.top_k));
  const int drop_percent = may_drop ? choices.one_of({0, 10, 50}) : 0;
  std::vector<Index> ids;
  for (Index token = 0; token < shape.m; ++token) {
    for (Index j = 0; j < shape.top_k; ++j) {
      std::swap(in_use[j], in_use[choices.between(j, std::ssize(in_use) - 1)]);
      ids.push_back(choices.chance(drop_percent) ? -1 : in_use[j]);
    }
  }
  store(c, matmul.routing->ids, matmul.routing->id_type, ids);
}

void sort_choices(ConsumerCase& c, const SortedLists& lists) {
  const auto& matmul = std::get<Matmul>(c.operation);
  const Index experts = consumer::MatmulShape(matmul).experts;
  const std::vector<Index> chosen = consumer::experts_of(c, matmul);
  const Index padding = std::ssize(chosen);
  std::vector<std::vector<Index>> by_expert(static_cast<std::size_t>(experts));
  for (Index choice = 0; choice < padding; ++choice) {
    if (chosen[choice] >= 0) by_expert[chosen[choice]].push_back(choice);
  }
  std::vector<Index> sorted;
  std::vector<Index> block_experts;
  for (Index expert = 0; expert < experts; ++expert) {
    sorted.insert(sorted.end(), by_expert[expert].begin(), by_expert[expert].end());
    block_experts.resize(static_cast<std::size_t>(ceil_div(std::ssize(sorted), lists.block)), expert);
    sorted.resize(block_experts.size() * static_cast<std::size_t>(lists.block), padding);
  }
  store(c, lists.count, Type::I32, std::array{std::ssize(sorted)});
  const Index most = padding + experts * (lists.block - 1);
  sorted.resize(static_cast<std::size_t>(most), padding);
  block_experts.resize(static_cast<std::size_t>(ceil_div(most, lists.block)), -1);
  store(c, lists.choices, Type::I32, sorted);
  store(c, lists.experts, Type::I32, block_experts);
}

}  // namespace tile_verify::probes
