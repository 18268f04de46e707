// A whole case.
#include "case/outputs.hpp"
#include "files/allowances.hpp"
#include "files/case_reader.hpp"
#include "files/words.hpp"
#include "support/spelling.hpp"

#include <tile_verify/case_file.hpp>
#include <tile_verify/validate.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify {
namespace {

constexpr std::size_t kMaxBuffers = 1024;

Read read_read(const Node& node) {
  node.allow_keys({"width", "guard", "delivery", "prefetch"});
  Read read;
  if (const auto width = node.find("width")) read.width = width->integer();
  if (const auto guard = node.find("guard")) read.guard = guard->choice<Guard>("guard", words::kGuards);
  if (const auto delivery = node.find("delivery"))
    read.delivery = delivery->choice<Delivery>("delivery", words::kDeliveries);
  if (const auto prefetch = node.find("prefetch")) read.prefetch = prefetch->boolean();
  return read;
}

}  // namespace

Space read_space(const Node& node) {
  if (node.size() == 0) node.refuse("a space has at least one axis");
  if (node.size() > kMaxAxes)
    node.refuse(fmt::format("{} axes are more than the limit of {}", node.size(), kMaxAxes), Refusal::TooLarge);
  Space space;
  for (const Node& item : node.items()) {
    const std::vector<Node> parts = item.tuple(2, "[axis, extent]");
    Axis axis{parts[0].text(), parts[1].integer(1)};
    // Here, since the lookups that follow would blame the axis that this one was meant to be.
    if (std::ranges::count(space.axes, axis.name, &Axis::name) > 0)
      item.refuse(fmt::format("the space has the axis {} twice", excerpt(axis.name)), Refusal::RepeatedAxis);
    space.axes.push_back(std::move(axis));
  }
  return space;
}

Contract read_contract(const Node& node) {
  node.allow_keys({"any_zero_sign", "flushed_subnormals", "discarded_reads", "scale_codes", "allow"});
  const auto allowed = [&](std::string_view key) { return node.has(key) && node[key].boolean(); };
  Contract contract{allowed("any_zero_sign"), allowed("flushed_subnormals"), allowed("discarded_reads")};
  if (const auto codes = node.find("scale_codes")) {
    constexpr Index kLastCode = std::numeric_limits<std::uint32_t>::max();
    const std::vector<Node> ends = codes->tuple(2, "[first, last]");
    const Index first = ends[0].integer(0, kLastCode);
    contract.scale_codes =
        CodeRange{static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(ends[1].integer(first, kLastCode))};
  }
  if (const auto allow = node.find("allow")) contract.allow = read_allowances(*allow);
  return contract;
}

std::optional<Node> family_mark(const Node& root) {
  for (std::string_view key : words::kFamilyKeys) {
    if (root.has(key)) return root[key];
  }
  if (!root.has("buffers")) return std::nullopt;
  for (const auto& [name, buffer] : root["buffers"].members()) {
    if (buffer.is_object() && buffer.has("role") && !is_scratch(buffer)) return buffer["role"];
  }
  return std::nullopt;
}

void check_root_keys(const Node& root, Names more_keys) {
  if (const auto version = root.find("version"); version && version->integer() != 1)
    version->refuse(fmt::format("this program reads version 1, not {}", version->integer()));
  root.allow_keys({"version", "space", "levels", "plane_width", "buffers", "operand", "read", "output", "outputs",
                   "contract", "kernel"},
                  more_keys);
  if (!root.has("version")) root.refuse(R"(the key "version" is missing; write "version": 1)");
  root.refuse_together("kernel", "levels");
  root.refuse_together("kernel", "read");
  root.refuse_together("outputs", "operand");
  root.refuse_together("outputs", "output");
}

Case read_case(const Node& root, const BufferReader& buffer_reader, Names more_keys) {
  check_root_keys(root, more_keys);
  const std::optional<Node> outputs = root.find("outputs");
  Case c;
  if (!outputs || root.has("space")) c.space = read_space(root["space"]);
  const auto buffers = root["buffers"].members();
  if (buffers.size() > kMaxBuffers)
    root["buffers"].refuse(fmt::format("{} buffers are more than the limit of {}", buffers.size(), kMaxBuffers),
                           Refusal::TooLarge);
  for (const auto& [name, buffer] : buffers) c.add_buffer(buffer_reader(name, buffer));
  outputs ? read_outputs(c, *outputs) : read_operand(c, root["operand"]);
  if (const auto plane_width = root.find("plane_width")) c.plane_width = plane_width->integer();
  if (const auto read = root.find("read")) c.read = read_read(*read);
  if (const auto output = root.find("output")) read_output(c, *output);
  fit_outputs_to_buffers(c);
  if (const auto contract = root.find("contract")) c.contract = read_contract(*contract);
  if (const auto kernel = root.find("kernel")) {
    c.kernel = read_kernel(c, *kernel);
  } else {
    c.levels = root.has("levels") ? read_levels(c, root["levels"]) : default_levels(c.space);
  }
  return c;
}

void validate_in(const Document& document, const Case& c) {
  try {
    validate(c);
  } catch (const Refused& refused) {
    throw document.locate(refused);
  }
}

Case read_valid_case(const Document& document) {
  const Node root(document);
  for (std::string_view operation : {"attention", "matmul", "merge"}) {
    if (root.has(operation))
      root[operation].refuse(
          "this is a consumer's file, and a case with an \"operand\" is needed; `check`, `gen`, `expect` and "
          "`compare` take a consumer");
  }
  if (const auto mark = family_mark(root))
    mark->refuse("this is a family, and one case is needed; `tile-verify gen FILE` writes some of its cases");
  Case c = read_case(root, read_buffer, words::kFamilyKeys);  // Absent, but what a typo may have meant.
  validate_in(document, c);
  return c;
}

Case load_case(const std::filesystem::path& file) { return read_valid_case(Document::load(file)); }

Case parse_case(std::string_view text, const std::filesystem::path& folder) {
  return read_valid_case(Document::parse(text, folder));
}

}  // namespace tile_verify
