// The operand and the output, spelled out or by the name of a format and a layout.
#include "files/case_reader.hpp"
#include "files/words.hpp"
#include "formats/catalog.hpp"
#include "formats/format_use.hpp"

namespace tile_verify {
namespace {

using KeyList = std::vector<std::string_view>;

// Runs code that knows no places, and gives its refusal this one.
decltype(auto) at_place(const Node& node, const auto& run) {
  try {
    return run();
  } catch (const Refused& refused) {
    node.refuse(refused);
  }
}

void add_keys(KeyList& keys, Names more) { keys.insert(keys.end(), more.begin(), more.end()); }

KeyList layout_keys(const Node& node) {
  const std::optional<Node> layout = node.find("layout");
  if (!layout) return {};
  const std::string name = layout->text();
  return at_place(*layout, [&] { return layout_named(name).keys; });
}

NamedLayout read_named_layout(const Case& c, const Node& node) {
  node.refuse_together("layout", "dims");
  NamedLayout layout{node["layout"].text()};
  if (const auto offset = node.find("offset")) layout.offset = offset->integer(0);
  for (const auto& [key, field] : kLayoutNumberKeys) {
    if (const auto number = node.find(key)) layout.*field = number->integer(0);
  }
  for (const auto& [key, field] : kLayoutBufferKeys) {
    if (const auto buffer = node.find(key)) layout.*field = read_buffer_id(c, *buffer);
  }
  return layout;
}

NamedFormat read_named_format(const Case& c, const Node& node, const Format& entry) {
  NamedFormat format{std::string(entry.name), c.operand.values.codes.buffer};
  for (std::string_view part : entry.parts) {
    if (const auto buffer = node.find(part)) format.parts.emplace(part, read_buffer_id(c, *buffer));
  }
  if (const auto group = node.find("group")) format.group = group->integer(1);
  if (const auto bits = node.find("bits")) format.bits = bits->integer(1);
  if (const auto type = node.find("type")) format.type = read_type(*type);
  if (const auto type = node.find("scale_type")) format.scale_type = read_type(*type);
  if (const auto swizzled = node.find("swizzled_scales")) format.swizzled_scales = swizzled->boolean();
  return format;
}

void append_window(const Case& c, const Node& node, std::vector<AxisWindow>& window) {
  if (!node.has("window")) return;
  for (AxisWindow& axis : read_window(c, node["window"])) window.push_back(std::move(axis));
}

// The format that the operand names, or null, once its keys are known to fit.
const Format* check_operand_keys(const Node& node, Names more_keys) {
  KeyList keys = layout_keys(node);
  add_keys(keys, more_keys);
  const Format* format = nullptr;
  if (const auto named = node.find("format")) {
    const std::string name = named->text();
    format = at_place(*named, [&] { return &format_named(name); });
    add_keys(keys, format->parts);
    add_keys(keys, format->options);
  } else {
    add_keys(keys, words::list("type", "high", "codebook", "zero", "scales", "divisor", "bias", "fields", "lookup"));
  }
  node.allow_keys({"buffer", "dims", "offset", "window", "paging", "format", "layout"}, keys);
  return format;
}

// Where the buffer is known, the dims may go without saying too.
void read_operand_in(Case& c, const Node& node, std::optional<BufferId> buffer, Names more_keys) {
  const Format* format = check_operand_keys(node, more_keys);
  c.operand = {};
  Tensor& codes = c.operand.values.codes;
  codes.buffer = buffer && !node.has("buffer") ? *buffer : read_buffer_id(c, node["buffer"]);
  if (buffer && codes.buffer != buffer) node["buffer"].refuse(R"(the codes go to "output")");
  if (format == nullptr || node.has("type")) {
    codes.type = read_type(node["type"]);
  } else {
    codes.type = type_named(format->name).value_or(Type::U8);
  }
  if (node.has("layout")) {
    const NamedLayout layout = read_named_layout(c, node);
    at_place(node["layout"], [&] { apply_layout(c, layout); });
    if (c.operand.paging) node.refuse_together("table", "paging");
  } else {
    if (buffer) codes.dims = row_major_dims(c.space);
    if (format == nullptr && !buffer && !node.has("dims"))
      node.refuse(R"(the key "dims" is missing; for a dense array, write "layout": "row_major")");
    if (const auto dims = node.find("dims")) codes.dims = read_dims(c, *dims);
    if (const auto offset = node.find("offset")) codes.offset = offset->integer();
  }
  if (format != nullptr) {
    const NamedFormat named = read_named_format(c, node, *format);
    at_place(node["format"], [&] { apply_format(c, named); });
  } else {
    read_decoding(c, node, c.operand.values);
  }
  append_window(c, node, c.operand.window);
  if (const auto paging = node.find("paging")) c.operand.paging = read_paging(c, *paging);
}

}  // namespace

void read_operand(Case& c, const Node& node) { read_operand_in(c, node, std::nullopt, {}); }

void read_destination(Case& c, const Node& node, BufferId buffer, Names more_keys) {
  read_operand_in(c, node, buffer, more_keys);
}

void read_output(Case& c, const Node& node, Names more_keys) {
  KeyList keys = layout_keys(node);
  add_keys(keys, more_keys);
  node.allow_keys({"type", "masked", "size", "dims", "offset", "window", "layout", "initial", "buffer"}, keys);
  node.refuse_together("buffer", "initial");
  node.refuse_together("buffer", "size");
  Output& output = c.output = {.initial = read_initial(node)};
  if (const auto buffer = node.find("buffer")) output.buffer = read_buffer_id(c, *buffer);
  if (const auto type = node.find("type")) output.type = type->choice<OutputType>("output type", words::kOutputTypes);
  if (const auto masked = node.find("masked")) output.masked = masked->choice<Masked>("rule", words::kMasked);
  if (node.has("layout")) {
    const NamedLayout layout = read_named_layout(c, node);
    at_place(node["layout"], [&] { apply_output_layout(c, layout); });
    if (const auto size = node.find("size")) output.layout->size = size->integer();
  } else if (node.has("size") || node.has("dims") || node.has("offset") || node.has("window")) {
    output.layout = OutputLayout{output.buffer ? 0 : node["size"].integer(), read_dims(c, node["dims"])};
    if (const auto offset = node.find("offset")) output.layout->offset = offset->integer();
  }
  if (output.layout) append_window(c, node, output.layout->window);
}

}  // namespace tile_verify
