#include "consumers/inputs.hpp"

#include <algorithm>

#include "case/outputs.hpp"
#include "model/parts.hpp"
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
  if (const auto* matmul = std::get_if<Matmul>(&c.operation)) return {{"x", matmul->x}, {"w", matmul->w}};
  const auto& attention = std::get<Attention>(c.operation);
  return {{"q", attention.q}, {"k", attention.k}, {"v", attention.v}};
}

Space output_space(const ConsumerCase& c) {
  if (const auto* matmul = std::get_if<Matmul>(&c.operation)) {
    const MatmulShape shape(*matmul);
    return {{{"m", shape.m}, {"n", shape.n}}};
  }
  const AttentionShape shape(std::get<Attention>(c.operation));
  return {{{"b", shape.batch}, {"h", shape.heads}, {"d", shape.value_size}}};
}

Case case_of(const ConsumerCase& c, const Input& input) {
  return {.space = input.space, .buffers = c.buffers, .operand = input.operand};
}

Contract contract_of(const ConsumerCase& c) { return {.discarded_reads = c.discarded_reads, .allow = c.allow}; }

Case launch_frame(const ConsumerCase& c) {
  return {.space = output_space(c),
          .buffers = c.buffers,
          .output = {.type = c.output, .initial = c.initial},
          .kernel = c.kernel};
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
      positions(attention.k.space.axes[1].extent),
      heads(attention.q.space.axes[1].extent),
      kv_heads(attention.k.space.axes[2].extent),
      key_size(attention.k.space.axes[3].extent),
      value_size(attention.v.space.axes[3].extent) {}

MatmulShape::MatmulShape(const Matmul& matmul)
    : m(matmul.x.space.axes[0].extent),
      n(matmul.w.space.axes[matmul.k_first ? 1 : 0].extent),
      k(matmul.x.space.axes[1].extent) {}

std::vector<float> by_output_column(const Matmul& matmul, std::vector<float> cells) {
  if (!matmul.k_first) return cells;
  const MatmulShape shape(matmul);
  std::vector<float> turned(cells.size());
  for (Index k = 0; k < shape.k; ++k) {
    for (Index n = 0; n < shape.n; ++n) turned[n * shape.k + k] = cells[k * shape.n + n];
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
