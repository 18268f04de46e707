// The refusals of a consumer's case.
#include <fmt/format.h>
#include <tile_verify/refusal.hpp>
#include <tile_verify/validate.hpp>

#include <cmath>

#include "consumers/inputs.hpp"
#include "consumers/queries.hpp"
#include "model/refusals/checks.hpp"
#include "model/window.hpp"
#include "support/integers.hpp"
#include "support/text.hpp"

namespace tile_verify {
namespace consumer {
namespace {

void require(bool holds, std::string_view place, std::string_view sentence) {
  if (!holds) throw Refused(Refusal::Malformed, std::string(place), std::string(sentence));
}

void require_same(std::string_view place, std::string_view what, Index one, Index other) {
  if (one != other) require(false, place, fmt::format("{} differ: {} and {}", what, one, other));
}

// The least and the most.
std::pair<std::size_t, std::size_t> ranks_of(const ConsumerCase& c, std::string_view name) {
  const auto* matmul = std::get_if<Matmul>(&c.operation);
  const std::size_t more = matmul != nullptr && matmul->routing ? 1 : 0;
  if (name == "x") return {2, 2 + more};
  if (name == "w") return {2 + more, 2 + more};
  if (name == "weights") return {2, 2};
  if (name == "q") return {3, 4};
  if (name == "k" || name == "v") return {4, 4};
  return {1, name == "mask" ? kMaskAxes.size() : 1};
}

void check_ranks(const ConsumerCase& c) {
  for (const auto& [name, input] : inputs_of(c)) {
    const auto [least, most] = ranks_of(c, name);
    if (input.space.rank() < least || input.space.rank() > most)
      require(false, fmt::format("{}.{}", operation_name(c), name),
              fmt::format("its space has {} axes, and needs {}", input.space.rank(),
                          input.space.rank() < least ? least : most));
  }
}

void check_input(const ConsumerCase& c, const NamedInput& named) {
  try {
    validate(case_of(c, named.input));
  } catch (const Refused& refused) {
    constexpr std::string_view kOperand = "operand";
    const std::string& place = refused.place();
    if (place.starts_with("buffers")) throw;
    const std::string rest = place.starts_with(kOperand) ? place.substr(kOperand.size()) : "";
    throw Refused(refused.refusal(), fmt::format("{}.{}{}", operation_name(c), named.name, rest), refused.sentence());
  }
}

void check_shapes(const Matmul& matmul) {
  const MatmulShape shape(matmul);
  require_same("matmul", "x's k and w's", shape.k, matmul.w.space.axes.end()[matmul.k_first ? -2 : -1].extent);
  if (!matmul.routing) return;
  const Routing& routing = *matmul.routing;
  require(shape.top_k >= 1 && shape.top_k <= kMaxCells / shape.m, "matmul.top_k",
          "it is at least 1, and m * top_k at most 2^26");
  require(routing.id_type == Type::I32 || routing.id_type == Type::I64, "matmul.id_type", "it is i32 or i64");
  if (matmul.x.space.rank() == 3)
    require_same("matmul", "x's choices and top_k", matmul.x.space.axes[1].extent, shape.top_k);
  if (!routing.weights) return;
  require_same("matmul", "the weights' rows and m", routing.weights->space.axes[0].extent, shape.m);
  require_same("matmul", "the weights' choices and top_k", routing.weights->space.axes[1].extent, shape.top_k);
}

void check_score_terms(const Attention& attention) {
  const AttentionShape shape(attention);
  const float cap = attention.soft_cap.value();
  require(cap >= 0 && std::isfinite(cap), "attention.soft_cap", "it must be finite, and 0 or more");
  require(attention.window >= 0, "attention.window", "it must be 0 or more");
  if (attention.alibi)
    require_same("attention.alibi", "its slopes and the heads", attention.alibi->space.cells(), shape.heads);
  if (attention.sinks)
    require_same("attention.sinks", "its sinks and the heads", attention.sinks->space.cells(), shape.heads);
  if (!attention.mask) return;
  const std::array extents{shape.batch, shape.queries, shape.heads, shape.positions};
  for (const Axis& axis : attention.mask->space.axes) {
    const auto place = static_cast<std::size_t>(std::ranges::find(kMaskAxes, axis.name) - kMaskAxes.begin());
    require(place < kMaskAxes.size(), "attention.mask", "its axes are among b, t, h and s");
    require_same("attention.mask", "its extent along " + axis.name + " and the attention's", axis.extent,
                 extents.at(place));
  }
}

void check_shapes(const Attention& attention) {
  const AttentionShape shape(attention);
  require_same("attention", "q's batch and k's", attention.q.space.axes[0].extent, shape.batch);
  require_same("attention", "q's head size and k's", attention.q.space.axes.back().extent, shape.key_size);
  require_same("attention", "k's batch and v's", shape.batch, attention.v.space.axes[0].extent);
  require_same("attention", "k's positions and v's", shape.positions, attention.v.space.axes[1].extent);
  require_same("attention", "k's heads and v's", shape.kv_heads, attention.v.space.axes[2].extent);
  if (shape.heads % shape.kv_heads != 0)
    require(false, "attention.heads",
            fmt::format("{} heads are no multiple of {} KV heads", shape.heads, shape.kv_heads));
  require(std::isfinite(attention.scale.value()), "attention.scale", "it must be finite");
  check_score_terms(attention);
}

// A kernel would read the whole of such a sequence, and be blamed for it.
void check_lengths(const Case& keys) {
  const AxisWindow* along = model::window_along(keys.operand.window, kPositionAxis);
  if (along == nullptr || !along->until) return;
  const Index positions = keys.space[kPositionAxis].extent;
  for (Coords x; x[kSequenceAxis] < keys.space[kSequenceAxis].extent; ++x[kSequenceAxis]) {
    const model::AxisPlace first = model::place_along(keys, keys.operand.window, kPositionAxis, std::nullopt, x);
    if (*first.hi > saturating_add(first.a, positions))
      require(false, "attention.positions",
              fmt::format("sequence {} is longer than the {} given here", x[kSequenceAxis],
                          count_text(positions, "position")));
  }
}

void check_size(const ConsumerCase& c, std::string_view what, Index count, Index limit) {
  if (count > limit)
    throw Refused(Refusal::TooLarge, std::string(operation_name(c)),
                  fmt::format("{} {}; the limit is {}", count_text(count), what, count_text(limit)));
}

Index products_of(const ConsumerCase& c) {
  if (const auto* matmul = std::get_if<Matmul>(&c.operation)) {
    const MatmulShape shape(*matmul);
    return shape.n * shape.k * shape.m * shape.top_k;
  }
  const auto& attention = std::get<Attention>(c.operation);
  const AttentionShape shape(attention);
  return (attention.k.space.cells() + attention.v.space.cells()) * shape.group() * shape.queries;
}

}  // namespace
}  // namespace consumer

void validate(const ConsumerCase& c) {
  using namespace consumer;
  check_ranks(c);
  for (const NamedInput& named : inputs_of(c)) {
    check_input(c, named);
    check_size(c, fmt::format("cells in {}", named.name), named.input.space.cells(), kMaxCells);
  }
  std::visit([](const auto& operation) { check_shapes(operation); }, c.operation);
  check_size(c, "cells in the output", output_space(c).cells(), kMaxCells);
  check_size(c, "products", products_of(c), kMaxProducts);
  require(c.output != OutputType::Code, "output.type", "a consumer's output is f32, f16 or bf16");
  for (OutputType type : {c.precision.operands, c.precision.accumulator, c.precision.partials})
    require(type != OutputType::Code, "precision", "its types are f32, f16 or bf16");
  model::check_user_kernel(launch_frame(c));
  if (const auto* attention = std::get_if<Attention>(&c.operation)) {
    require(!attention->log_sum_exp || std::ranges::count(c.buffers, "lse", &Buffer::name) == 0, "output.lse",
            R"(a buffer is named "lse" too; rename it)");
    check_lengths(case_of(c, attention->k));
    require(live_tokens(case_of(c, attention->k)) == live_tokens(case_of(c, attention->v)), "attention.v",
            "k and v must mask the same tokens; give both the same lengths and window");
  }
}

}  // namespace tile_verify
