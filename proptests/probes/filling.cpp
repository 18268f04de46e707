#include "filling.hpp"

#include <algorithm>
#include <numeric>

#include "consumers/inputs.hpp"
#include "model/parts.hpp"

namespace tile_verify::probes {
namespace {

using family::RoleBuffer;

enum class UnusedData : std::uint8_t { Nan, Zero, Finite };

UnusedData unused_in(const RoleBuffer& data) {
  static constexpr auto kWords = words::list("nan", "zero", "finite");
  const std::optional<Node> unused = data.node.find("unused");
  return unused ? unused->choice<UnusedData>("filler of unused data", kWords) : UnusedData::Nan;
}

// Every float type reads the first as NaN, if it has one, and the last as a finite number.
std::uint8_t byte_of(UnusedData unused) {
  return unused == UnusedData::Nan ? 0xFF : unused == UnusedData::Zero ? 0 : 0x3C;
}

bool reads(const Case& c, BufferId buffer) {
  bool found = c.operand.paging && c.operand.paging->table.buffer == buffer;
  model::for_each_value_tensor(c, [&](const Tensor& tensor, const model::Path&) { found |= tensor.buffer == buffer; });
  model::for_each_encoded(
      c, [&](const Encoded& encoded, const model::Path&, std::size_t) { found |= encoded.codebook == buffer; });
  return found;
}

// A case for each input that reads the buffer. If none does, one all the same, so that the role can say what it lacks.
std::vector<Case> readers_of(const ConsumerCase& c, BufferId buffer) {
  std::vector<Case> readers;
  for (const auto& [name, input] : consumer::inputs_of(c)) readers.push_back(consumer::case_of(c, input));
  const auto end = std::ranges::stable_partition(readers, [&](const Case& one) { return reads(one, buffer); }).begin();
  readers.erase(std::max(end, readers.begin() + 1), readers.end());
  return readers;
}

Buffer& buffer_of(ConsumerCase& c, const RoleBuffer& role) { return c.buffers[static_cast<std::size_t>(role.id)]; }

// K and V may lie in one buffer.
void size_buffer(ConsumerCase& c, const RoleBuffer& role) {
  const bool is_data = role.role == family::Role::Data;
  Index size = 0;
  for (Case& reader : readers_of(c, role.id)) {
    (is_data ? family::size_data : family::size_table)(reader, role);
    size = std::max(size, reader.buffer(role.id).size());
  }
  buffer_of(c, role).source = FilledBytes{{is_data ? byte_of(unused_in(role)) : std::uint8_t{0}}, size};
}

// A buffer that says what its unused part holds overrules the recipe.
bool has_decoys(const Outline& outline, const Input& input, bool by_recipe) {
  const auto role = std::ranges::find(outline.roles, input.operand.values.codes.buffer, &RoleBuffer::id);
  if (role == outline.roles.end() || role->role != family::Role::Data) return false;
  return unused_in(*role) == UnusedData::Nan ? by_recipe : unused_in(*role) == UnusedData::Finite;
}

// A kernel takes a weight's zero point or bias out of its products, and multiplies it by these.
void paint_sums(Input x, const Tensor& sums, Painter& painter) {
  const std::vector<float> values = consumer::values_of(consumer::case_of(painter.consumer_case(), x));
  const Index block = sums.dims.back().extent;
  x.operand.values = {sums};
  painter.put(x, [&](Index cell) {
    const auto first = values.begin() + cell / block * block;
    return std::accumulate(first, first + block, 0.0);
  });
}

// Takes the routing's buffers out of the roles that are still to fill.
void fill_routes(Outline& outline, std::uint64_t seed) {
  ConsumerCase& c = outline.made;
  const auto* matmul = std::get_if<Matmul>(&c.operation);
  if (matmul == nullptr || !matmul->routing) return;
  const consumer::MatmulShape shape(*matmul);
  if (shape.m > consumer::kMaxCells / shape.top_k)
    throw Refused(Refusal::TooLarge, "matmul.m", "m * top_k is at most 2^26");
  const auto take = [&](BufferId id) {
    return std::erase_if(outline.roles, [&](const RoleBuffer& role) { return role.id == id; }) > 0;
  };
  Choices choices(seed, 2);
  if (take(matmul->routing->ids)) draw_experts(c, outline.drops_choices, choices);
  if (!outline.sorted) return;
  for (BufferId id : {outline.sorted->choices, outline.sorted->experts, outline.sorted->count}) {
    if (!take(id)) throw Refused(Refusal::Malformed, "matmul.sorted", "each list needs a buffer of its own");
  }
  sort_choices(c, *outline.sorted);
}

}  // namespace

ConsumerCase fill_outline(Outline outline, const family::Filling& filling, Recipe recipe) {
  ConsumerCase& c = outline.made;
  fill_routes(outline, filling.seed);
  for (const RoleBuffer& role : outline.roles) size_buffer(c, role);
  validate(c);
  if (outline.window > 0) apply_sliding_window(c, outline.window);

  Choices choices(filling.seed, 0);
  std::vector<BufferId> data;
  for (const RoleBuffer& role : outline.roles) {
    if (role.role == family::Role::Data) {
      data.push_back(role.id);
      continue;
    }
    Case reader = std::move(readers_of(c, role.id).front());
    family::fill_table(reader, role, filling.pages_in_order, choices);
    buffer_of(c, role) = reader.buffer(role.id);
  }
  if (data.empty()) return std::move(c);

  Painter painter(c, std::move(data), choices);
  if (const auto* attention = std::get_if<Attention>(&c.operation)) {
    recipe.key_decoys = has_decoys(outline, attention->k, recipe.key_decoys);
    recipe.value_decoys = has_decoys(outline, attention->v, recipe.value_decoys);
    recipe.is_merge = outline.is_merge;
    paint_attention(*attention, recipe, painter);
    paint_score_terms(*attention, recipe, painter);
  } else {
    paint_matmul(std::get<Matmul>(c.operation), recipe, painter);
    if (outline.x_sums) paint_sums(std::get<Matmul>(c.operation).x, *outline.x_sums, painter);
  }
  return std::move(c);
}

}  // namespace tile_verify::probes
