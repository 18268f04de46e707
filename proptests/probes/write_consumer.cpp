#include <set>

#include "consumer_file.hpp"
#include "consumers/inputs.hpp"
#include "files/case_writer.hpp"
#include "files/npy.hpp"
#include "files/words.hpp"
#include "support/atomic_file.hpp"
#include "support/escape.hpp"

namespace tile_verify::probes {
namespace {

JsonText input_json(const ConsumerCase& c, const Input& input) {
  return operand_json(consumer::case_of(c, input), input.operand);
}

JsonText operation_json(const ConsumerCase& c, const Matmul& matmul) {
  const consumer::MatmulShape shape(matmul);
  JsonText json = JsonText::object();
  json.add("m", shape.m).add("n", shape.n).add("k", shape.k).add("w_order", word_json(kWeightOrders, matmul.k_first));
  return json.add("x", input_json(c, matmul.x)).add("w", input_json(c, matmul.w));
}

JsonText operation_json(const ConsumerCase& c, const Attention& attention) {
  const consumer::AttentionShape shape(attention);
  JsonText json = JsonText::object();
  json.add("batch", shape.batch).add("positions", shape.positions);
  json.add("heads", shape.heads).add("kv_heads", shape.kv_heads);
  json.add("head_size", shape.key_size).add("v_head_size", shape.value_size);
  json.add("scale", float_json(attention.scale)).add("empty_rows", word_json(kEmptyRows, attention.empty_rows));
  for (const auto& [name, input] : consumer::inputs_of(c)) json.add(name, input_json(c, input));
  return json;
}

// A launch in C++ reads these. The fields "head.size" and "head.count" go back into a choice of one record.
JsonText variables_json(const Probe::Variables& variables) {
  JsonText json = JsonText::object();
  std::map<std::string, JsonText> records;
  for (const auto& [name, value] : variables) {
    const std::size_t dot = name.find('.');
    if (dot == std::string::npos) {
      json.add(name, value);
    } else {
      records.try_emplace(name.substr(0, dot), JsonText::object()).first->second.add(name.substr(dot + 1), value);
    }
  }
  for (const auto& [name, record] : records) json.add(name, JsonText::list({record}));
  return json;
}

// In a file with variables, a lone '{' would start an expression.
UserKernel with_braces_doubled(UserKernel kernel) {
  for (std::string& flag : kernel.flags) {
    for (std::size_t at = 0; (at = flag.find('{', at)) != std::string::npos; at += 2) flag.insert(at, 1, '{');
  }
  for (UserKernel& next : kernel.followed_by) next = with_braces_doubled(std::move(next));
  return kernel;
}

// A pool that is larger is mostly filler, and stays a description.
constexpr Index kMostBytesBeside = Index{1} << 30;

JsonText buffers_json(std::vector<Buffer> buffers, const std::filesystem::path& file, Buffers place) {
  if (place == Buffers::Inside) move_large_buffers_to_files(buffers, file);
  JsonText json = JsonText::object();
  std::set<std::string> taken;
  for (const Buffer& buffer : buffers) {
    if (place == Buffers::Inside || buffer.size() > kMostBytesBeside || buffer.use != BufferUse::ReadOnly) {
      json.add(buffer.name, buffer_json(buffer, file.parent_path()));
      continue;
    }
    std::string name = file.stem().string() + "." + file_name_from(buffer.name);
    while (!taken.insert(name).second) name += '_';
    name += ".npy";
    Bytes bytes(static_cast<std::size_t>(buffer.size()));
    buffer.read(0, bytes);
    write_npy(file.parent_path() / name, "|u1", {buffer.size()}, bytes);
    json.add(buffer.name, JsonText::object().add("file", JsonText::string(name)));
  }
  return json;
}

}  // namespace

void save_probe(const Probe& probe, const std::filesystem::path& file, Buffers place) {
  const ConsumerCase& c = probe.consumer_case();
  const auto type_json = [](OutputType type) { return word_json(words::kOutputTypes, type); };
  JsonText json = JsonText::object();
  json.add("version", 1).add("variables", variables_json(probe.variables()));
  json.add(consumer::operation_name(c), std::visit([&](const auto& op) { return operation_json(c, op); }, c.operation));
  json.add("output", output_json({}, {.type = c.output, .initial = c.initial}));
  json.add("precision", JsonText::object()
                            .add("operands", type_json(c.precision.operands))
                            .add("accumulator", type_json(c.precision.accumulator))
                            .add("partials", type_json(c.precision.partials)));
  if (const Contract contract = consumer::contract_of(c); contract != Contract{})
    json.add("contract", contract_json(contract));
  if (c.kernel)
    json.add("kernel", kernel_json(consumer::launch_frame(c), with_braces_doubled(*c.kernel), file.parent_path()));
  write_file(file, json.add("buffers", buffers_json(c.buffers, file, place)).text());
}

}  // namespace tile_verify::probes
