#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "consumer_file.hpp"
#include "files/case_reader.hpp"
#include "files/words.hpp"
#include "formats/catalog.hpp"
#include "probes/consumers.hpp"
#include "support/spelling.hpp"

namespace tile_verify::probes {
namespace {

using family::Role;

constexpr auto kFloatTypes = words::list("f32", "f16", "bf16");

OutputType float_type_or(const std::optional<Node>& parent, std::string_view key, OutputType otherwise) {
  return parent && parent->has(key) ? (*parent)[key].choice<OutputType>("float type", kFloatTypes) : otherwise;
}

// Kernels usually work in the type of their activations, and widen anything narrower to 16 bits.
OutputType usual_type(const Input& activations) {
  const Type type = activations.operand.values.codes.type;
  return type == Type::F32 ? OutputType::F32 : type == Type::F16 ? OutputType::F16 : OutputType::BF16;
}

class OutlineReader {
 public:
  OutlineReader(const Document& document, family::Scope& scope) : root_(document, &scope), scope_(scope) {}

  Outline read() && {
    for (const auto& [name, node] : root_["buffers"].members()) add_buffer(name, node);
    ConsumerCase& c = outline_.made;
    if (root_.has("matmul")) {
      read_types(c.operation.emplace<Matmul>(read_matmul(root_["matmul"])).x);
    } else {
      read_types(c.operation.emplace<Attention>(read_attention(root_["attention"])).q);
    }
    if (const auto contract = root_.find("contract")) {
      contract->allow_keys({"discarded_reads", "allow"});
      Contract read = read_contract(*contract);
      c.discarded_reads = read.discarded_reads;
      c.allow = std::move(read.allow);
    }
    if (const auto kernel = root_.find("kernel")) c.kernel = read_kernel(work_, *kernel);
    c.buffers = std::move(work_.buffers);
    return std::move(outline_);
  }

 private:
  void add_buffer(std::string_view name, const Node& node) {
    const std::optional<Role> role = family::role_of(node);
    if (role == Role::Slots) node["role"].refuse("a consumer reads through a page_table, not by slots");
    if (role && node.has("values")) node["values"].refuse(R"(a consumer's values come from its "probes")");
    const auto id = static_cast<BufferId>(work_.buffers.size());
    work_.add_buffer(family::read_buffer_or_role(name, node, id, scope_, outline_.roles));
  }

  Input read_input(const Node& node, std::vector<Axis> axes) {
    work_.space = {std::move(axes)};
    read_operand(work_, node);
    return {work_.space, work_.operand};
  }

  static bool is_k_first(const Node& matmul) {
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

  Matmul read_matmul(const Node& node) {
    node.allow_keys({"m", "n", "k", "x", "w", "w_order"});
    const Axis m{"m", node.has("m") ? node["m"].integer(1) : 1};
    const Axis n{"n", node["n"].integer(1)};
    const Axis k{"k", node["k"].integer(1)};
    Matmul matmul{.x = read_input(node["x"], {m, k}), .k_first = is_k_first(node)};
    matmul.w = read_input(node["w"], matmul.k_first ? std::vector{k, n} : std::vector{n, k});
    return matmul;
  }

  Attention read_attention(const Node& node) {
    node.allow_keys({"batch", "positions", "heads", "kv_heads", "head_size", "v_head_size", "q", "k", "v", "scale",
                     "window", "empty_rows", "score_limit"});
    const auto size_or = [&](std::string_view key, Index usual) {
      return node.has(key) ? node[key].integer(1) : usual;
    };
    const Axis b{"b", node["batch"].integer(1)};
    const Axis s{"s", node["positions"].integer(1)};
    const Axis h{"h", node["heads"].integer(1)};
    const Axis g{"h", size_or("kv_heads", h.extent)};
    const Axis d{"d", node["head_size"].integer(1)};
    Attention attention{.q = read_input(node["q"], {b, h, d})};
    attention.k = read_input(node["k"], {b, s, g, d});
    attention.v = read_input(node["v"], {b, s, g, {"d", size_or("v_head_size", d.extent)}});
    attention.scale = node.has("scale") ? read_f32(node["scale"]) : F32::of(float(1 / std::sqrt(double(d.extent))));
    if (const auto rule = node.find("empty_rows")) attention.empty_rows = rule->choice<EmptyRows>("rule", kEmptyRows);
    if (const auto window = node.find("window")) outline_.window = window->integer(0);
    return attention;
  }

  void read_types(const Input& activations) {
    const std::optional<Node> output = root_.find("output");
    const std::optional<Node> precision = root_.find("precision");
    if (output) output->allow_keys({"type", "initial"});
    if (precision) precision->allow_keys({"operands", "accumulator", "partials"});
    ConsumerCase& c = outline_.made;
    c.output = float_type_or(output, "type", OutputType::F32);
    if (output) c.initial = read_initial(*output);
    c.precision.operands = float_type_or(precision, "operands", usual_type(activations));
    c.precision.accumulator = float_type_or(precision, "accumulator", OutputType::F32);
    c.precision.partials = float_type_or(precision, "partials", c.precision.accumulator);
  }

  Node root_;
  family::Scope& scope_;
  Case work_;  // Holds the buffers, and each input in turn.
  Outline outline_;
};

}  // namespace

bool is_consumer(const Node& root) {
  static constexpr auto kOperations = words::list("attention", "matmul");
  return root.is_object() && std::ranges::any_of(root.members(), [](const auto& member) {
           const auto& [key, value] = member;
           return std::ranges::count(kOperations, key) > 0 || suggestion(key, kOperations).starts_with("did you mean");
         });
}

void check_consumer_keys(const Node& root) {
  root.allow_keys({"version", "buffers", "attention", "matmul", "output", "precision", "probes", "contract", "kernel"},
                  words::kFamilyKeys);
  if (!is_consumer(root)) root.refuse(R"(a consumer's file has "attention" or "matmul")");
  root.refuse_together("attention", "matmul");
  if (root["version"].integer() != 1)
    root["version"].refuse(fmt::format("this program reads version 1, not {}", root["version"].integer()));
}

Outline read_outline(const Document& document, family::Scope& scope) { return OutlineReader(document, scope).read(); }

}  // namespace tile_verify::probes
