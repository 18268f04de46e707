#include <fmt/format.h>

#include <algorithm>

#include "case/outputs.hpp"
#include "files/case_reader.hpp"
#include "files/words.hpp"
#include "formats/sums.hpp"
#include "model/parts.hpp"
#include "quantizer_file.hpp"
#include "quantizers/quantizers.hpp"
#include "support/integers.hpp"
#include "support/spelling.hpp"

namespace tile_verify::quantizers {
namespace {

constexpr auto kOwnKeys = words::list("recipe", "computes", "sum", "padding", "bytes", "initial", "masked");

class OutlineReader {
 public:
  OutlineReader(const Document& document, family::Scope& scope)
      : root_(document, &scope), output_(root_["output"]), scope_(scope) {}

  Outline read() && {
    Case& c = q_.source;
    c.space = read_space(root_["space"]);
    for (const auto& [name, node] : root_["buffers"].members())
      c.add_buffer(family::read_buffer_or_role(name, node, static_cast<BufferId>(c.buffers.size()), scope_, roles_));
    read_operand(c, root_["operand"]);
    const Format* format = named_format();
    add_outputs(format);
    read_target(format);
    size_outputs();
    if (const auto contract = root_.find("contract")) c.contract = read_contract(*contract);
    if (const auto kernel = root_.find("kernel")) c.kernel = read_kernel(c, *kernel);
    if (const auto padding = output_.find("padding")) q_.any_padding = padding->one_of("padding", kPaddings) == 1;
    q_.recipe = encoding::usual_recipe(q_, format != nullptr ? format->name : "");
    if (const auto recipe = output_.find("recipe")) read_recipe(*recipe, q_);
    encoding::check_description(q_);
    return {std::move(q_), std::move(roles_)};
  }

 private:
  const Format* named_format() const {
    if (!output_.has("format")) return nullptr;
    const std::string name = output_["format"].text();
    try {
      return &format_named(name);
    } catch (const Refused& refused) {
      output_["format"].refuse(refused);
    }
  }

  bool has_buffer(std::string_view name) const {
    return std::ranges::count(q_.source.buffers, name, &Buffer::name) > 0;
  }

  void add_output(const std::string& name, const Node& where) {
    if (has_buffer(name))
      where.refuse(fmt::format(R"(the kernel writes {}, so it is not among the "buffers")", excerpt(name)));
    q_.outputs.push_back(q_.source.add_buffer(writable_buffer(name, 0, read_initial(output_))));
  }

  // A format's scales are computed unless the file has a buffer for them.
  void add_outputs(const Format* format) {
    add_output("output", output_);
    for (const Node& name : output_.items_of("computes")) add_output(name.text(), name);
    if (format == nullptr || output_.has("computes") || std::ranges::count(format->parts, "scales") == 0) return;
    const std::string scales = output_.has("scales") ? output_["scales"].text() : "scales";
    if (!has_buffer(scales)) add_output(scales, output_);
  }

  void read_target(const Format* format) {
    Case destination{.space = q_.source.space, .buffers = std::move(q_.source.buffers)};
    read_destination(destination, output_, q_.outputs[0], kOwnKeys);
    if (destination.operand.paging) output_.refuse(R"(an output reaches a pool by "slots", not through a table)");
    q_.target = destination.operand.values;
    if (const auto sum = output_.find("sum")) {
      const Side side = read_side(destination, *sum);
      if (side_tensor(side) == nullptr || has_decoding(*side_tensor(side))) sum->refuse_as_not("a plain tensor");
      q_.sum = side_tensor(side)->codes;
    } else if (format != nullptr) {
      q_.sum = stored_sums(*format, q_.target);
    }
    q_.source.buffers = std::move(destination.buffers);

    const Tensor& codes = q_.target.codes;
    q_.source.output.layout = {family::reach_of(codes, output_), codes.dims, codes.offset, destination.operand.window};
    if (const auto masked = output_.find("masked"))
      q_.source.output.masked = masked->choice<Masked>("rule", words::kMasked);
  }

  void size_outputs() {
    for (BufferId id : q_.outputs) {
      std::optional<Index> bytes;
      const auto reach = [&](const Tensor& tensor, const model::Path& = {}) {
        if (tensor.buffer != id) return;
        bytes = std::max(bytes.value_or(0), ceil_div(family::reach_of(tensor, output_) * bits_of(tensor.type), 8));
      };
      const Case target{.operand = {q_.target}};
      model::for_each_value_tensor(target, reach);
      if (q_.sum) reach(*q_.sum);
      Buffer& buffer = q_.source.buffer(id);
      if (!bytes)
        output_.refuse(fmt::format("it computes {}, and none of its tensors lies there", excerpt(buffer.name)));
      if (id == q_.outputs[0] && output_.has("bytes")) bytes = output_["bytes"].integer(*bytes, limits::kBufferBytes);
      std::get<FilledBytes>(buffer.source).size = *bytes;
    }
  }

  Node root_;
  Node output_;
  family::Scope& scope_;
  encoding::Quantizer q_;
  std::vector<family::RoleBuffer> roles_;
};

}  // namespace

bool is_quantizer(const Node& root) {
  if (!root.is_object() || !root.has("output") || !root["output"].is_object()) return false;
  const Node output = root["output"];
  static constexpr auto kMarks = words::list("format", "recipe", "computes", "scales", "divisor", "zero", "bias");
  if (std::ranges::any_of(kMarks, [&](std::string_view key) { return output.has(key); })) return true;
  if (!output.has("type") || !output["type"].is_text()) return false;
  const std::string& type = output["type"].raw_text();
  return type_named(type) && std::ranges::count(words::kOutputTypes, type) == 0;
}

Outline read_outline(const Document& document, family::Scope& scope) { return OutlineReader(document, scope).read(); }

}  // namespace tile_verify::quantizers
