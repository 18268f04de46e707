// The "matmul", "attention" or "merge" of a consumer's file.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "consumer_file.hpp"
#include "consumers/queries.hpp"
#include "files/case_reader.hpp"
#include "files/words.hpp"
#include "formats/format_use.hpp"
#include "formats/sums.hpp"

namespace tile_verify::probes {
namespace {

constexpr Index kMostExperts = 1 << 16;
constexpr Index kLargestBlock = 1 << 10;

Index size_or(const Node& node, std::string_view key, Index usual) {
  return node.has(key) ? node[key].integer(1) : usual;
}
bool is_set(const Node& node, std::string_view key) { return node.has(key) && node[key].boolean(); }

EmptyRows empty_rows_of(const Node& node) {
  return node.has("empty_rows") ? node["empty_rows"].choice<EmptyRows>("rule", kEmptyRows) : EmptyRows::Zero;
}

Input read_input(Case& work, const Node& node, std::vector<Axis> axes) {
  work.space = {std::move(axes)};
  read_operand(work, node);
  return {work.space, work.operand};
}

void refuse_without(const Node& node, std::string_view needed, std::initializer_list<std::string_view> keys) {
  for (std::string_view key : keys) {
    if (node.has(key) && !node.has(needed)) node[key].refuse(fmt::format(R"(this needs "{}")", needed));
  }
}

bool is_k_first(const Node& matmul) {
  if (const auto order = matmul.find("w_order")) return order->one_of("order", kWeightOrders) == 1;
  const std::optional<Node> format = matmul["w"].find("format");
  if (!format) return false;
  try {
    const std::string_view name = format_named(format->text()).name;
    return name == "awq" || name.starts_with("gptq");
  } catch (const Refused& refused) {
    if (!refused.place().empty()) throw;
    format->refuse(refused);
  }
}

SortedLists read_sorted(const Case& work, const Node& node, const Outline& outline) {
  node.allow_keys({"block", "choices", "experts", "count"});
  const auto buffer_to_fill = [&](std::string_view key) {
    const BufferId id = read_buffer_id(work, node[key]);
    if (std::ranges::count(outline.roles, id, &family::RoleBuffer::id) == 0)
      node[key].refuse(R"(this buffer is filled from the ids, so it is {"role": "data"})");
    return id;
  };
  return {node["block"].integer(1, kLargestBlock), buffer_to_fill("choices"), buffer_to_fill("experts"),
          buffer_to_fill("count")};
}

Routing read_routing(Case& work, const Node& node, const Axis& m, const Axis& j, Outline& outline) {
  Routing routing{.ids = read_buffer_id(work, node["ids"]),
                  .top_k = j.extent,
                  .summed = is_set(node, "sum"),
                  .empty_rows = empty_rows_of(node)};
  if (const auto type = node.find("id_type"))
    routing.id_type = type->one_of("type of id", words::list("i32", "i64")) == 0 ? Type::I32 : Type::I64;
  if (const auto weights = node.find("weights")) routing.weights = read_input(work, *weights, {m, j});
  if (const auto sorted = node.find("sorted")) outline.sorted = read_sorted(work, *sorted, outline);
  outline.drops_choices = is_set(node, "dropped");
  return routing;
}

// A zero for each cell of the space, under the masks of `like`.
Input zeros_like(Input like, BufferId zero) {
  Tensor zeros{zero, Type::F32, like.operand.values.codes.dims};
  for (Dim& dim : zeros.dims) dim.stride = 0;
  like.operand.values = {std::move(zeros)};
  like.space[like.space.last()].extent = 1;
  return like;
}

std::vector<Axis> read_mask_axes(const Node& attention, const std::array<Axis, 4>& all) {
  if (!attention.has("mask_axes")) return {all[0], all[1], all[3]};
  std::vector<Axis> axes;
  for (const Node& name : attention["mask_axes"].items())
    axes.push_back(all.at(name.one_of("axis", consumer::kMaskAxes)));
  if (axes.empty() || axes.size() > all.size()) attention["mask_axes"].refuse("name one to four axes");
  return axes;
}

}  // namespace

Matmul read_matmul(Case& work, const Node& node, Outline& outline) {
  node.allow_keys({"m", "n", "k", "x", "w", "w_order", "experts", "top_k", "ids", "id_type", "weights", "sum", "sorted",
                   "dropped", "x_per_choice", "empty_rows"});
  refuse_without(node, "experts",
                 {"top_k", "ids", "id_type", "weights", "sum", "sorted", "dropped", "x_per_choice", "empty_rows"});
  const Axis m{"m", size_or(node, "m", 1)};
  const Axis n{"n", node["n"].integer(1)};
  const Axis k{"k", node["k"].integer(1)};
  const Axis e{"e", node.has("experts") ? node["experts"].integer(1, kMostExperts) : 1};
  const Axis j{"j", node.has("top_k") ? node["top_k"].integer(1, e.extent) : 1};
  Matmul matmul{
      .x = read_input(work, node["x"], is_set(node, "x_per_choice") ? std::vector{m, j, k} : std::vector{m, k}),
      .k_first = is_k_first(node)};
  if (const auto format = node["x"].find("format"))
    outline.x_sums = stored_sums(format_named(format->text()), matmul.x.operand.values);
  std::vector axes = matmul.k_first ? std::vector{k, n} : std::vector{n, k};
  if (node.has("experts")) axes.insert(axes.begin(), e);
  matmul.w = read_input(work, node["w"], axes);
  if (node.has("experts")) matmul.routing = read_routing(work, node, m, j, outline);
  return matmul;
}

Attention read_attention(Case& work, const Node& node, Outline& outline) {
  node.allow_keys({"batch",       "positions", "heads",    "kv_heads",      "head_size", "v_head_size",
                   "q",           "k",         "v",        "scale",         "window",    "empty_rows",
                   "score_limit", "queries",   "causal",   "packed_output", "soft_cap",  "alibi",
                   "sinks",       "mask",      "mask_axes"});
  refuse_without(node, "queries", {"causal", "packed_output"});
  refuse_without(node, "mask", {"mask_axes"});
  const Axis b{"b", node["batch"].integer(1)};
  const Axis t{"t", size_or(node, "queries", 1)};
  const Axis s{"s", node["positions"].integer(1)};
  const Axis h{"h", node["heads"].integer(1)};
  const Axis g{"h", size_or(node, "kv_heads", h.extent)};
  const Axis d{"d", node["head_size"].integer(1)};
  Attention attention{
      .q = read_input(work, node["q"], node.has("queries") ? std::vector{b, t, h, d} : std::vector{b, h, d})};
  attention.k = read_input(work, node["k"], {b, s, g, d});
  attention.v = read_input(work, node["v"], {b, s, g, {"d", size_or(node, "v_head_size", d.extent)}});
  attention.scale = node.has("scale") ? read_f32(node["scale"]) : F32::of(float(1 / std::sqrt(double(d.extent))));
  attention.empty_rows = empty_rows_of(node);
  attention.causal = is_set(node, "causal");
  attention.packed_output =
      node.has("packed_output") ? node["packed_output"].boolean() : node.has("queries") && node["q"].has("totals");
  // With one query, the tokens before its window are masked, and so hold NaN.
  if (const auto window = node.find("window"))
    (node.has("queries") ? attention.window : outline.window) = window->integer(0);
  if (const auto cap = node.find("soft_cap")) attention.soft_cap = read_f32(*cap);
  if (const auto slopes = node.find("alibi")) attention.alibi = read_input(work, *slopes, {h});
  if (const auto sinks = node.find("sinks")) attention.sinks = read_input(work, *sinks, {h});
  if (const auto mask = node.find("mask")) attention.mask = read_input(work, *mask, read_mask_axes(node, {b, t, h, s}));
  return attention;
}

// The parts are the tokens of a zero query, and their log-sum-exps its mask.
Attention read_merge(Case& work, const Node& node) {
  node.allow_keys({"batch", "parts", "heads", "head_size", "v", "lse", "empty_rows", "score_limit"});
  const Axis b{"b", node["batch"].integer(1)};
  const Axis s{"s", node["parts"].integer(1)};
  const Axis h{"h", size_or(node, "heads", 1)};
  Attention attention{.v = read_input(work, node["v"], {b, s, h, {"d", node["head_size"].integer(1)}}),
                      .empty_rows = empty_rows_of(node),
                      .mask = read_input(work, node["lse"], {b, s, h})};
  if (is_integer(attention.mask->operand.values.codes.type)) node["lse"].refuse("a log-sum-exp has a float type");
  const BufferId zero = add_named_buffer(work, "zero", StoredBytes::owning(Bytes(sizeof(float)), Type::F32));
  attention.q = zeros_like({{{b, h, {"d", 1}}}}, zero);
  attention.k = zeros_like(attention.v, zero);
  return attention;
}

}  // namespace tile_verify::probes
