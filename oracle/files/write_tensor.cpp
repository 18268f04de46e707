// The operand and the output as JSON.
#include "files/case_writer.hpp"
#include "files/words.hpp"

namespace tile_verify {
namespace {

JsonText dims_json(const Case& c, const std::vector<Dim>& dims) {
  JsonText json = JsonText::list();
  for (const Dim& dim : dims) json.add(JsonText::list({axis_json(c, dim.axis), dim.extent, dim.stride}));
  return json;
}

JsonText tensor_json(const Case& c, const Tensor& tensor) {
  JsonText json = JsonText::object();
  json.add("buffer", JsonText::string(c.buffer(tensor.buffer).name));
  json.add("type", JsonText::string(name_of(tensor.type)));
  if (tensor.offset != 0) json.add("offset", tensor.offset);
  json.add("dims", dims_json(c, tensor.dims));
  return json;
}

JsonText lookup_json(const Case& c, const Lookup& lookup) {
  JsonText json = JsonText::object();
  json.add("table", tensor_json(c, lookup.table)).add("extent", lookup.extent).add("stride", lookup.stride);
  if (lookup.scattered) json.add("scattered", JsonText::literal("true"));
  return json;
}

JsonText encoded_json(const Case& c, const Encoded& encoded);

JsonText side_json(const Case& c, const Side& side) {
  const Encoded* tensor = side_tensor(side);
  return tensor != nullptr ? encoded_json(c, *tensor) : float_json(std::get<F32>(side));
}

JsonText encoded_json(const Case& c, const Encoded& encoded) {
  JsonText json = tensor_json(c, encoded.codes);
  if (encoded.fields != 1) json.add("fields", encoded.fields);
  if (encoded.lookup) json.add("lookup", lookup_json(c, *encoded.lookup));
  if (encoded.high) json.add("high", tensor_json(c, *encoded.high));
  if (encoded.codebook) json.add("codebook", JsonText::string(c.buffer(*encoded.codebook).name));
  if (encoded.zero) json.add("zero", side_json(c, *encoded.zero));
  JsonText scales = JsonText::list();
  for (const Side& scale : encoded.scales) scales.add(side_json(c, scale));
  if (!scales.empty()) json.add("scales", std::move(scales));
  if (encoded.divisor) json.add("divisor", side_json(c, *encoded.divisor));
  if (encoded.bias) json.add("bias", side_json(c, *encoded.bias));
  return json;
}

JsonText axis_window_json(const Case& c, const AxisWindow& window) {
  const IndexSource zero = Index{0};
  JsonText json = JsonText::object();
  json.add("axis", axis_json(c, window.axis));
  if (window.origin != zero) json.add("origin", index_source_json(c, window.origin));
  if (window.at) json.add("at", tensor_json(c, *window.at));
  if (window.from != zero) json.add("from", index_source_json(c, window.from));
  if (window.until) json.add("until", index_source_json(c, *window.until));
  if (window.boundary != Boundary::Zero) json.add("boundary", word_json(words::kBoundaries, window.boundary));
  return json;
}

void add_window(JsonText& json, const Case& c, const std::vector<AxisWindow>& window) {
  JsonText axes = JsonText::list();
  for (const AxisWindow& axis : window) axes.add(axis_window_json(c, axis));
  if (!axes.empty()) json.add("window", std::move(axes));
}

JsonText paging_json(const Case& c, const Paging& paging) {
  JsonText json = JsonText::object();
  json.add("sequence", axis_json(c, paging.sequence)).add("position", axis_json(c, paging.position));
  json.add("table", tensor_json(c, paging.table));
  if (paging.row_start) json.add("row_start", tensor_json(c, *paging.row_start));
  return json;
}

}  // namespace

JsonText axis_json(const Case& c, AxisId axis) { return JsonText::string(c.space[axis].name); }

JsonText index_source_json(const Case& c, const IndexSource& source) {
  const auto* tensor = std::get_if<Tensor>(&source);
  return tensor != nullptr ? tensor_json(c, *tensor) : JsonText(std::get<Index>(source));
}

JsonText operand_json(const Case& c, const Operand& operand) {
  JsonText json = encoded_json(c, operand.values);
  add_window(json, c, operand.window);
  if (operand.paging) json.add("paging", paging_json(c, *operand.paging));
  return json;
}

JsonText output_json(const Case& c, const Output& output) {
  JsonText json = JsonText::object();
  json.add("type", word_json(words::kOutputTypes, output.type));
  if (output.masked != Masked::Zero) json.add("masked", word_json(words::kMasked, output.masked));
  if (output.initial != Initial::Unwritten) json.add("initial", word_json(words::kInitials, output.initial));
  if (output.buffer) json.add("buffer", JsonText::string(c.buffer(*output.buffer).name));
  if (!output.layout) return json;
  if (!output.buffer) json.add("size", output.layout->size);
  if (output.layout->offset != 0) json.add("offset", output.layout->offset);
  json.add("dims", dims_json(c, output.layout->dims));
  add_window(json, c, output.layout->window);
  return json;
}

}  // namespace tile_verify
