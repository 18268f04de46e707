// A whole case as JSON.
#include "case/outputs.hpp"
#include "files/allowances.hpp"
#include "files/case_writer.hpp"
#include "files/npy.hpp"
#include "files/words.hpp"
#include "support/atomic_file.hpp"

#include <tile_verify/case_file.hpp>

#include <fmt/format.h>

namespace tile_verify {
namespace {

void add_if_given(JsonText& json, std::string_view key, std::optional<Index> value) {
  if (value) json.add(key, *value);
}

JsonText cut_json(const Case& c, const Cut& cut) {
  JsonText json = JsonText::object();
  json.add("axis", axis_json(c, cut.axis)).add("tile", cut.tile);
  add_if_given(json, "across", cut.across);
  if (cut.spread) json.add("spread", word_json(words::kSpreads, *cut.spread));
  if (cut.in_turns.given()) json.add("in_turns", boolean_json(static_cast<bool>(cut.in_turns)));
  if (cut.dim) json.add("dim", word_json(words::kGridDims, *cut.dim));
  if (cut.reversed.given()) json.add("reversed", boolean_json(static_cast<bool>(cut.reversed)));
  add_if_given(json, "block", cut.block);
  if (cut.routed) json.add("routed", index_source_json(c, *cut.routed));
  return json;
}

JsonText level_json(const Case& c, const Level& level) {
  JsonText json = JsonText::object();
  json.add("scope", word_json(words::kScopes, level.scope));
  add_if_given(json, "group", level.group);
  add_if_given(json, "fillers", level.fillers);
  add_if_given(json, "launch", level.launch);
  add_if_given(json, "shared_by", level.shared_by);
  if (level.range) json.add("range", JsonText::list({level.range->base, level.range->count}));
  if (const auto& order = level.order)
    json.add("order",
             JsonText::object().add("swizzle", word_json(words::kSwizzles, order->swizzle)).add("width", order->width));
  JsonText cuts = JsonText::list();
  for (const Cut& cut : level.cuts) cuts.add(cut_json(c, cut));
  json.add("cuts", std::move(cuts));
  return json;
}

JsonText outputs_json(const Case& c) {
  JsonText json = JsonText::object();
  for_each_output(c, [&](const Case& single) {
    JsonText output = output_json(single, single.output);
    output.add("space", space_json(single.space)).add("operand", operand_json(single, single.operand));
    json.add(single.output.name, std::move(output));
  });
  return json;
}

JsonText read_json(const Read& read) {
  JsonText json = JsonText::object();
  if (read.width != 1) json.add("width", read.width);
  if (read.guard != Guard::Checked) json.add("guard", word_json(words::kGuards, read.guard));
  if (read.delivery != Delivery::Sync) json.add("delivery", word_json(words::kDeliveries, read.delivery));
  if (read.prefetch) json.add("prefetch", boolean_json(true));
  return json;
}

}  // namespace

JsonText contract_json(const Contract& contract) {
  JsonText json = JsonText::object();
  if (contract.any_zero_sign) json.add("any_zero_sign", boolean_json(true));
  if (contract.flushed_subnormals) json.add("flushed_subnormals", boolean_json(true));
  if (contract.discarded_reads) json.add("discarded_reads", boolean_json(true));
  if (const auto& codes = contract.scale_codes)
    json.add("scale_codes", JsonText::list({Index{codes->first}, Index{codes->last}}));
  if (!contract.allow.empty()) json.add("allow", allowances_json(contract.allow));
  return json;
}

JsonText space_json(const Space& space) {
  JsonText json = JsonText::list();
  for (const Axis& axis : space.axes) json.add(JsonText::list({JsonText::string(axis.name), axis.extent}));
  return json;
}

void move_large_buffers_to_files(std::span<Buffer> buffers, const std::filesystem::path& case_file) {
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    auto* stored = std::get_if<StoredBytes>(&buffers[i].source);
    if (stored == nullptr || stored->file || std::ssize(stored->bytes) <= kMaxEmbeddedBytes) continue;
    const auto file = case_file.parent_path() / fmt::format("{}.buffer{}.npy", case_file.stem().string(), i);
    write_npy(file, "|u1", {std::ssize(stored->bytes)}, stored->bytes);
    stored->file = FileOrigin{std::filesystem::absolute(file).string()};
  }
}

std::string case_text(const Case& c, const std::filesystem::path& folder) {
  JsonText json = JsonText::object();
  json.add("version", 1);
  if (!has_named_outputs(c)) json.add("space", space_json(c.space));
  if (!c.kernel) {
    JsonText levels = JsonText::list();
    for (const Level& level : c.levels) levels.add(level_json(c, level));
    json.add("levels", std::move(levels));
  }
  if (c.plane_width != Case{}.plane_width) json.add("plane_width", c.plane_width);
  JsonText buffers = JsonText::object();
  for (const Buffer& buffer : c.buffers) buffers.add(buffer.name, buffer_json(buffer, folder));
  json.add("buffers", std::move(buffers));
  if (has_named_outputs(c)) {
    json.add("outputs", outputs_json(c));
  } else {
    json.add("operand", operand_json(c, c.operand));
    if (c.read != Read{}) json.add("read", read_json(c.read));
    json.add("output", output_json(c, c.output));
  }
  if (c.contract != Contract{}) json.add("contract", contract_json(c.contract));
  if (c.kernel) json.add("kernel", kernel_json(c, *c.kernel, folder));
  return json.text();
}

void save_case(const Case& c, const std::filesystem::path& file) {
  Case saved = c;
  move_large_buffers_to_files(saved.buffers, file);
  write_file(file, case_text(saved, file.parent_path()));
}

}  // namespace tile_verify
