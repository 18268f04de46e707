#include "consumers/inputs.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <tile_verify/refusal.hpp>

#include "case/outputs.hpp"
#include "consumers/queries.hpp"
#include "model/parts.hpp"
#include "model/tensor.hpp"
#include "model/window.hpp"

namespace tile_verify {
namespace consumer {
namespace {

std::string free_name(std::span<const Buffer> buffers, std::string name) {
  while (std::ranges::count(buffers, name, &Buffer::name) > 0) name += '_';
  return name;
}

// Keeps the operand's bounds, windows and paging.
void make_operand_ones(Case& c) {
  Tensor ones{c.add_buffer({free_name(c.buffers, "ones"), FilledBytes{{1}, 1}}), Type::U8, c.operand.values.codes.dims};
  for (Dim& dim : ones.dims) dim.stride = 0;
  c.operand.values = {std::move(ones)};
}

// Where the last `tokens` of each sequence start.
BufferId add_window_starts(ConsumerCase& c, const Input& input, Index tokens) {
  const Case keys = case_of(c, input);
  const std::optional<Index> bound = model::operand_bound(keys.operand, kPositionAxis);
  Bytes bytes;
  for (Coords x; x[kSequenceAxis] < keys.space[kSequenceAxis].extent; ++x[kSequenceAxis]) {
    const model::AxisPlace first = model::place_along(keys, keys.operand.window, kPositionAxis, bound, x);
    const Index past_space = first.a + keys.space[kPositionAxis].extent;
    const Index end = std::max<Index>(0, std::min(first.hi.value_or(past_space), past_space));
    const auto start = std::bit_cast<std::array<std::uint8_t, sizeof(Index)>>(std::max(first.lo, end - tokens));
    bytes.insert(bytes.end(), start.begin(), start.end());
  }
  c.buffers.push_back({free_name(c.buffers, "window_starts"), StoredBytes::owning(std::move(bytes), Type::I64)});
  return static_cast<BufferId>(c.buffers.size() - 1);
}

}  // namespace

std::string_view operation_name(const ConsumerCase& c) {
  return std::holds_alternative<Matmul>(c.operation) ? "matmul" : "attention";
}

std::vector<NamedInput> inputs_of(const ConsumerCase& c) {
  std::vector<NamedInput> inputs;
  const auto add_if_given = [&](std::string_view name, const std::optional<Input>& input) {
    if (input) inputs.push_back({name, *input});
  };
  if (const auto* matmul = std::get_if<Matmul>(&c.operation)) {
    inputs = std::vector<NamedInput>{{"x", matmul->x}, {"w", matmul->w}};
    if (matmul->routing) add_if_given("weights", matmul->routing->weights);
    return inputs;
  }
  const auto& attention = std::get<Attention>(c.operation);
  inputs = std::vector<NamedInput>{{"q", attention.q}, {"k", attention.k}, {"v", attention.v}};
  add_if_given("alibi", attention.alibi);
  add_if_given("sinks", attention.sinks);
  add_if_given("mask", attention.mask);
  return inputs;
}

Space output_space(const ConsumerCase& c) {
  if (const auto* matmul = std::get_if<Matmul>(&c.operation)) {
    const MatmulShape shape(*matmul);
    if (matmul->routing && !matmul->routing->summed) return {{{"m", shape.m}, {"j", shape.top_k}, {"n", shape.n}}};
    return {{{"m", shape.m}, {"n", shape.n}}};
  }
  const auto& attention = std::get<Attention>(c.operation);
  const AttentionShape shape(attention);
  const Axis h{"h", shape.heads};
  const Axis d{"d", shape.value_size};
  if (attention.packed_output) return {{{"t", std::ssize(queries_of(c, attention))}, h, d}};
  if (has_query_axis(attention)) return {{{"b", shape.batch}, {"t", shape.queries}, h, d}};
  return {{{"b", shape.batch}, h, d}};
}

Index lse_place(const Attention& attention, const Space& output, Index row) {
  if (!attention.log_sum_exp->heads_first) return row;
  const Index heads = output.axes.end()[-2].extent;
  const Index queries = output.axes.end()[-3].extent;
  const Index inner = row % (queries * heads);
  return row - inner + inner % heads * queries + inner / heads;
}

Case case_of(const ConsumerCase& c, const Input& input) {
  return {.space = input.space, .buffers = c.buffers, .operand = input.operand};
}

Contract contract_of(const ConsumerCase& c) { return {.discarded_reads = c.discarded_reads, .allow = c.allow}; }

Case launch_frame(const ConsumerCase& c) {
  Case frame{.space = output_space(c),
             .buffers = c.buffers,
             .output = {.type = c.output, .initial = c.initial},
             .kernel = c.kernel};
  const auto* attention = std::get_if<Attention>(&c.operation);
  if (attention == nullptr || !attention->log_sum_exp) return frame;
  Space rows = frame.space;
  rows.axes.pop_back();
  if (attention->log_sum_exp->heads_first) std::swap(rows.axes.end()[-1], rows.axes.end()[-2]);
  frame.more_outputs.push_back({.space = std::move(rows), .output = {.initial = c.initial, .name = "lse"}});
  return frame;
}

std::vector<Buffer> initial_outputs(const ConsumerCase& c) {
  std::vector<Buffer> outputs;
  for_each_output(launch_frame(c), [&](const Case& single) { outputs.push_back(initial_output(single)); });
  return outputs;
}

Input without_token_masks(const Input& input) {
  Input open = input;
  for (AxisWindow& window : open.operand.window) {
    if (window.axis != kPositionAxis) continue;
    window.from = Index{0};
    window.until.reset();
  }
  if (open.operand.paging) open.space[kPositionAxis].extent = *model::operand_bound(open.operand, kPositionAxis);
  // A table may be far wider than any sequence is long.
  const Index positions = input.space[kPositionAxis].extent;
  open.space[kPositionAxis].extent = std::clamp(open.space[kPositionAxis].extent, positions, positions + 256);
  return open;
}

std::vector<float> values_of(const Case& c) {
  std::vector<float> values(static_cast<std::size_t>(c.space.cells()));
  expected_output(c, {reinterpret_cast<std::uint8_t*>(values.data()), values.size() * sizeof(float)});
  return values;
}

std::vector<float> values_of(const Case& c, const Side& side) {
  Case scaled = c;
  make_operand_ones(scaled);
  scaled.operand.values.scales = {side};
  return values_of(scaled);
}

std::vector<bool> live_tokens(const Case& c) {
  Case tokens = c;
  make_operand_ones(tokens);
  tokens.space[tokens.space.last()].extent = 1;
  const std::vector<float> ones = values_of(tokens);
  return {ones.begin(), ones.end()};
}

AttentionShape::AttentionShape(const Attention& attention)
    : batch(attention.k.space.axes[0].extent),
      queries(has_query_axis(attention) ? attention.q.space.axes[1].extent : 1),
      positions(attention.k.space.axes[1].extent),
      heads(attention.q.space.axes.end()[-2].extent),
      kv_heads(attention.k.space.axes[2].extent),
      key_size(attention.k.space.axes[3].extent),
      value_size(attention.v.space.axes[3].extent) {}

MatmulShape::MatmulShape(const Matmul& matmul)
    : m(matmul.x.space.axes[0].extent),
      n(matmul.w.space.axes.end()[matmul.k_first ? -1 : -2].extent),
      k(matmul.x.space.axes.back().extent),
      experts(matmul.routing ? matmul.w.space.axes[0].extent : 1),
      top_k(matmul.routing ? matmul.routing->top_k : 1) {}

std::vector<Index> experts_of(const ConsumerCase& c, const Matmul& matmul) {
  const MatmulShape shape(matmul);
  const Type type = matmul.routing->id_type;
  const Buffer& ids = c.buffers.at(static_cast<std::size_t>(matmul.routing->ids));
  if (model::capacity_of(ids, type) < shape.m * shape.top_k) {
    throw Refused(Refusal::BufferTooSmall, "matmul.ids",
                  fmt::format("it has {} ids, and needs {}", model::capacity_of(ids, type), shape.m * shape.top_k));
  }
  std::vector<Index> experts;
  for (Index choice = 0; choice < shape.m * shape.top_k; ++choice) {
    const Index id = experts.emplace_back(model::integer_of_code(type, model::code_at(ids, type, choice)));
    if (id < -1 || id >= shape.experts) {
      throw Refused(
          Refusal::Malformed, "matmul.ids",
          fmt::format("id {} is {}, and the experts are 0 to {}, or -1 for none", choice, id, shape.experts - 1));
    }
  }
  return experts;
}

Index x_row_of(const Matmul& matmul, Index choice) {
  return matmul.x.space.rank() == 3 ? choice : choice / matmul.routing->top_k;
}

std::vector<float> by_output_column(const Matmul& matmul, std::vector<float> cells) {
  if (!matmul.k_first) return cells;
  const MatmulShape shape(matmul);
  std::vector<float> turned(cells.size());
  for (Index row = 0; row < shape.experts * shape.k; ++row) {
    const Index first = row / shape.k * shape.n * shape.k + row % shape.k;
    for (Index n = 0; n < shape.n; ++n) turned[first + n * shape.k] = cells[row * shape.n + n];
  }
  return turned;
}

}  // namespace consumer

Input ConsumerCase::add_input(const Case& c) {
  const auto move_past_ours = [first = buffers.size()](BufferId& id) {
    id = static_cast<BufferId>(static_cast<std::size_t>(id) + first);
  };
  Case moved = c;
  model::for_each_tensor(moved, [&](Tensor& tensor, const model::Path&) { move_past_ours(tensor.buffer); });
  model::for_each_encoded(moved, [&](Encoded& encoded, const model::Path&, std::size_t) {
    if (encoded.codebook) move_past_ours(*encoded.codebook);
  });
  for (Buffer& buffer : moved.buffers) {
    buffer.name = consumer::free_name(buffers, buffer.name);
    buffers.push_back(std::move(buffer));
  }
  return {std::move(moved.space), std::move(moved.operand)};
}

void apply_sliding_window(ConsumerCase& c, Index tokens) {
  using namespace consumer;
  auto& attention = std::get<Attention>(c.operation);
  for (Input* input : {&attention.k, &attention.v}) {
    const Tensor starts{add_window_starts(c, *input, std::max<Index>(tokens, 0)),
                        Type::I64,
                        {{kSequenceAxis, input->space[kSequenceAxis].extent, 1}}};
    std::vector<AxisWindow>& window = input->operand.window;
    auto along = std::ranges::find(window, kPositionAxis, &AxisWindow::axis);
    if (along == window.end()) along = window.insert(along, {.axis = kPositionAxis});
    along->from = starts;
  }
}

}  // namespace tile_verify
