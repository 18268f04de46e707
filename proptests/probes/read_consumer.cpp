#include <fmt/format.h>

#include <algorithm>

#include "consumer_file.hpp"
#include "files/case_reader.hpp"
#include "files/words.hpp"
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
    outline_.is_merge = root_.has("merge");
    if (root_.has("matmul")) {
      read_types(c.operation.emplace<Matmul>(read_matmul(work_, root_["matmul"], outline_)).x);
    } else if (outline_.is_merge) {
      read_types(c.operation.emplace<Attention>(read_merge(work_, root_["merge"])).v);
    } else {
      read_types(c.operation.emplace<Attention>(read_attention(work_, root_["attention"], outline_)).q);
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

  static LogSumExp read_lse(const Node& node) {
    node.allow_keys({"base", "heads_first", "empty"});
    const std::optional<Node> base = node.find("base");
    const bool base_two = base && base->is_integer() && base->integer() == 2;
    if (base && !base_two && !(base->is_text() && base->raw_text() == "e")) base->refuse_as_not(R"(2 or "e")");
    return {base_two, node.has("heads_first") && node["heads_first"].boolean(),
            node.has("empty") && node["empty"].one_of("rule", kEmptyLse) == 1};
  }

  void read_types(const Input& activations) {
    const std::optional<Node> output = root_.find("output");
    const std::optional<Node> precision = root_.find("precision");
    if (output) output->allow_keys({"type", "initial", "lse"});
    if (const auto lse = output ? output->find("lse") : std::nullopt) {
      auto* attention = std::get_if<Attention>(&outline_.made.operation);
      if (attention == nullptr) lse->refuse("a matmul has no log-sum-exp");
      attention->log_sum_exp = read_lse(*lse);
      work_.more_outputs.push_back({.output = {.name = "lse"}});
    }
    if (precision) precision->allow_keys({"operands", "accumulator", "partials", "fp8_tensor_cores"});
    ConsumerCase& c = outline_.made;
    c.output = float_type_or(output, "type", OutputType::F32);
    if (output) c.initial = read_initial(*output);
    c.precision.operands = float_type_or(precision, "operands", usual_type(activations));
    c.precision.accumulator = float_type_or(precision, "accumulator", OutputType::F32);
    c.precision.partials = float_type_or(precision, "partials", c.precision.accumulator);
    if (precision && precision->has("fp8_tensor_cores"))
      c.precision.fp8_tensor_cores = (*precision)["fp8_tensor_cores"].boolean();
  }

  Node root_;
  family::Scope& scope_;
  Case work_;  // Holds the buffers, and each input in turn.
  Outline outline_;
};

}  // namespace

bool is_consumer(const Node& root) {
  static constexpr auto kOperations = words::list("attention", "matmul", "merge");
  return root.is_object() && std::ranges::any_of(root.members(), [](const auto& member) {
           const auto& [key, value] = member;
           return std::ranges::count(kOperations, key) > 0 || suggestion(key, kOperations).starts_with("did you mean");
         });
}

void check_consumer_keys(const Node& root) {
  root.allow_keys(
      {"version", "buffers", "attention", "matmul", "merge", "output", "precision", "probes", "contract", "kernel"},
      words::kFamilyKeys);
  if (!is_consumer(root)) root.refuse(R"(a consumer's file has "attention", "merge" or "matmul")");
  root.refuse_together("attention", "matmul");
  for (std::string_view other : {"attention", "matmul"}) root.refuse_together(other, "merge");
  if (root["version"].integer() != 1)
    root["version"].refuse(fmt::format("this program reads version 1, not {}", root["version"].integer()));
}

Outline read_outline(const Document& document, family::Scope& scope) { return OutlineReader(document, scope).read(); }

}  // namespace tile_verify::probes
