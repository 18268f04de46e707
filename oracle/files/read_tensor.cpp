// Tensors, their decoding, windows and paging.
#include "files/case_reader.hpp"
#include "files/words.hpp"

namespace tile_verify {
namespace {

Tensor read_tensor_keys(const Case& c, const Node& node) {
  Tensor tensor{read_buffer_id(c, node["buffer"]), read_type(node["type"]), read_dims(c, node["dims"])};
  if (const auto offset = node.find("offset")) tensor.offset = offset->integer();
  return tensor;
}

AxisWindow read_axis_window(const Case& c, const Node& node) {
  node.allow_keys({"axis", "origin", "at", "from", "until", "boundary"});
  node.refuse_together("origin", "at");
  AxisWindow window{.axis = read_axis(c, node["axis"])};
  if (const auto origin = node.find("origin")) window.origin = read_index_source(c, *origin);
  if (const auto at = node.find("at")) window.at = read_index_tensor(c, *at);
  if (const auto from = node.find("from")) window.from = read_index_source(c, *from);
  if (const auto until = node.find("until")) window.until = read_index_source(c, *until);
  if (const auto boundary = node.find("boundary"))
    window.boundary = boundary->choice<Boundary>("boundary", words::kBoundaries);
  return window;
}

Lookup read_lookup(const Case& c, const Node& node) {
  node.allow_keys({"table", "extent", "stride", "scattered"});
  Lookup lookup{read_index_tensor(c, node["table"]), node["extent"].integer(1), node["stride"].integer()};
  if (const auto scattered = node.find("scattered")) lookup.scattered = scattered->boolean();
  return lookup;
}

std::vector<std::string_view> names_in(const auto& named) {
  std::vector<std::string_view> names;
  names.reserve(named.size());
  for (const auto& item : named) names.emplace_back(item.name);
  return names;
}

}  // namespace

Type read_type(const Node& node) {
  std::vector<std::string_view> names;
  for (Type type : all_types()) names.push_back(name_of(type));
  return all_types()[node.one_of("type", names)];
}

AxisId read_axis(const Case& c, const Node& node) {
  return static_cast<AxisId>(node.one_of("axis", names_in(c.space.axes), Refusal::UnknownAxis));
}

BufferId read_buffer_id(const Case& c, const Node& node) {
  return node.choice<BufferId>("buffer", names_in(c.buffers));
}

std::vector<Dim> read_dims(const Case& c, const Node& node) {
  std::vector<Dim> dims;
  for (const Node& dim : node.items()) {
    const std::vector<Node> parts = dim.tuple(3, "[axis, extent, stride]");
    dims.push_back({read_axis(c, parts[0]), parts[1].integer(0), parts[2].integer()});
  }
  return dims;
}

Tensor read_index_tensor(const Case& c, const Node& node) {
  node.allow_keys({"buffer", "type", "dims", "offset"});
  return read_tensor_keys(c, node);
}

IndexSource read_index_source(const Case& c, const Node& node) {
  if (node.is_object()) return read_index_tensor(c, node);
  if (!node.is_integer() && !node.is_expression()) node.refuse_as_not("an integer or an index tensor");
  return node.integer();
}

Side read_side(const Case& c, const Node& node) {
  if (!node.is_object()) return read_f32(node);
  node.allow_keys({"buffer", "type", "dims", "offset", "high", "codebook", "zero", "scales", "divisor", "bias",
                   "fields", "lookup"});
  Encoded side{read_tensor_keys(c, node)};
  read_decoding(c, node, side);
  return Boxed<Encoded>(std::move(side));
}

void read_decoding(const Case& c, const Node& node, Encoded& encoded) {
  if (const auto fields = node.find("fields")) encoded.fields = static_cast<int>(fields->integer(1, 32));
  if (const auto lookup = node.find("lookup")) encoded.lookup = read_lookup(c, *lookup);
  if (const auto high = node.find("high")) encoded.high = read_index_tensor(c, *high);
  if (const auto codebook = node.find("codebook")) encoded.codebook = read_buffer_id(c, *codebook);
  if (const auto zero = node.find("zero")) encoded.zero = read_side(c, *zero);
  for (const Node& scale : node.items_of("scales")) encoded.scales.push_back(read_side(c, scale));
  if (const auto divisor = node.find("divisor")) encoded.divisor = read_side(c, *divisor);
  if (const auto bias = node.find("bias")) encoded.bias = read_side(c, *bias);
}

std::vector<AxisWindow> read_window(const Case& c, const Node& node) {
  std::vector<AxisWindow> window;
  for (const Node& item : node.items()) window.push_back(read_axis_window(c, item));
  return window;
}

Paging read_paging(const Case& c, const Node& node) {
  node.allow_keys({"sequence", "position", "table", "row_start"});
  Paging paging{read_axis(c, node["sequence"]), read_axis(c, node["position"]), read_index_tensor(c, node["table"])};
  if (const auto row_start = node.find("row_start")) paging.row_start = read_index_tensor(c, *row_start);
  return paging;
}

}  // namespace tile_verify
