
#include "consumer_file.hpp"
#include "consumers/inputs.hpp"
#include "files/case_writer.hpp"
#include "files/words.hpp"
#include "support/atomic_file.hpp"

namespace tile_verify::probes {
namespace {

JsonText input_json(const ConsumerCase& c, const Input& input) {
  return operand_json(consumer::case_of(c, input), input.operand);
}

JsonText operation_json(const ConsumerCase& c, const Matmul& matmul) {
  const consumer::MatmulShape shape(matmul);
  JsonText json = JsonText::object();
  json.add("m", shape.m).add("n", shape.n).add("k", shape.k).add("w_order", word_json(kWeightOrders, matmul.k_first));
  if (const std::optional<Routing>& routing = matmul.routing) {
    json.add("experts", shape.experts).add("top_k", shape.top_k);
    json.add("ids", JsonText::string(c.buffers[static_cast<std::size_t>(routing->ids)].name));
    json.add("id_type", JsonText::string(name_of(routing->id_type))).add("sum", boolean_json(routing->summed));
    json.add("x_per_choice", boolean_json(matmul.x.space.rank() == 3));
    json.add("empty_rows", word_json(kEmptyRows, routing->empty_rows));
  }
  for (const auto& [name, input] : consumer::inputs_of(c)) json.add(name, input_json(c, input));
  return json;
}

JsonText operation_json(const ConsumerCase& c, const Attention& attention) {
  const consumer::AttentionShape shape(attention);
  JsonText json = JsonText::object();
  json.add("batch", shape.batch).add("positions", shape.positions);
  json.add("heads", shape.heads).add("kv_heads", shape.kv_heads);
  json.add("head_size", shape.key_size).add("v_head_size", shape.value_size);
  json.add("scale", float_json(attention.scale)).add("empty_rows", word_json(kEmptyRows, attention.empty_rows));
  if (consumer::has_query_axis(attention)) {
    json.add("queries", shape.queries).add("causal", boolean_json(attention.causal)).add("window", attention.window);
    json.add("packed_output", boolean_json(attention.packed_output));
  }
  if (attention.soft_cap.value() > 0) json.add("soft_cap", float_json(attention.soft_cap));
  if (attention.mask) {
    JsonText axes = JsonText::list();
    for (const Axis& axis : attention.mask->space.axes) axes.add(JsonText::string(axis.name));
    json.add("mask_axes", std::move(axes));
  }
  for (const auto& [name, input] : consumer::inputs_of(c)) json.add(name, input_json(c, input));
  return json;
}

JsonText outputs_json(const ConsumerCase& c) {
  JsonText json = output_json({}, {.type = c.output, .initial = c.initial});
  const auto* attention = std::get_if<Attention>(&c.operation);
  if (attention == nullptr || !attention->log_sum_exp) return json;
  const LogSumExp& lse = *attention->log_sum_exp;
  return json.add("lse", JsonText::object()
                             .add("base", lse.base_two ? JsonText(2) : JsonText::string("e"))
                             .add("heads_first", boolean_json(lse.heads_first))
                             .add("empty", word_json(kEmptyLse, lse.any_if_empty)));
}

}  // namespace

void save_probe(const Probe& probe, const std::filesystem::path& file, Buffers place) {
  const ConsumerCase& c = probe.consumer_case();
  const auto type_json = [](OutputType type) { return word_json(words::kOutputTypes, type); };
  JsonText json = JsonText::object();
  json.add("version", 1).add("variables", family::variables_json(probe.variables()));
  json.add(consumer::operation_name(c), std::visit([&](const auto& op) { return operation_json(c, op); }, c.operation));
  json.add("output", outputs_json(c));
  JsonText precision = JsonText::object();
  precision.add("operands", type_json(c.precision.operands))
      .add("accumulator", type_json(c.precision.accumulator))
      .add("partials", type_json(c.precision.partials));
  if (!c.precision.fp8_tensor_cores) precision.add("fp8_tensor_cores", boolean_json(false));
  json.add("precision", precision);
  if (const Contract contract = consumer::contract_of(c); contract != Contract{})
    json.add("contract", contract_json(contract));
  if (c.kernel) json.add("kernel", family::launches_json(consumer::launch_frame(c), file));
  write_file(file, json.add("buffers", family::buffers_json(c.buffers, file, place)).text());
}

}  // namespace tile_verify::probes
