#include <cmath>

#include "files/case_writer.hpp"
#include "files/words.hpp"
#include "quantizer_file.hpp"
#include "support/atomic_file.hpp"

namespace tile_verify::quantizers {
namespace {

// Every key, so that the file does not depend on a format's defaults.
JsonText recipe_json(const encoding::Quantizer& q) {
  using namespace encoding;
  const Recipe& recipe = q.recipe;
  JsonText json = JsonText::object();
  if (q.computed_scale() != nullptr) {
    json.add("scale", word_json(kScaleRules, recipe.scale));
    for (const auto& [key, member] : kRecipeNumbers) {
      if (recipe.*member != 0 && std::isfinite(recipe.*member)) json.add(key, float_json(F32::of(recipe.*member)));
    }
    json.add("stored_scale", boolean_json(recipe.stored_scale));
  }
  if (q.sum) json.add("sum", word_json(kSumRules, recipe.sum));
  json.add("apply", word_json(kApplyRules, recipe.apply)).add("rounding", word_json(kRoundings, recipe.rounding));
  json.add("overflow", word_json(kOverflowRules, recipe.overflow)).add("nan", word_json(kNanRules, recipe.nan));
  return json.add("approximate", boolean_json(recipe.approximate));
}

JsonText target_json(const encoding::Quantizer& q) {
  const Case destination = q.destination();
  const Buffer& codes = q.source.buffer(q.outputs[0]);
  JsonText json = operand_json(destination, destination.operand);
  if (q.sum) json.add("sum", operand_json(destination, {{*q.sum}}));
  JsonText computes = JsonText::list();
  for (BufferId id : std::span(q.outputs).subspan(1)) computes.add(JsonText::string(q.source.buffer(id).name));
  if (!computes.empty()) json.add("computes", std::move(computes));
  json.add("bytes", codes.size()).add("masked", word_json(words::kMasked, q.source.output.masked));
  if (codes.use != BufferUse::Unwritten) json.add("initial", word_json(words::kInitials, Initial::Zero));
  if (q.any_padding) json.add("padding", word_json(kPaddings, 1));
  return json.add("recipe", recipe_json(q));
}

}  // namespace

void save_quantizer(const encoding::Quantizer& q, const family::Integers& variables, const std::filesystem::path& file,
                    Buffers place) {
  const Case& c = q.source;
  JsonText json = JsonText::object();
  json.add("version", 1).add("variables", family::variables_json(variables)).add("space", space_json(c.space));
  json.add("operand", operand_json(c, c.operand)).add("output", target_json(q));
  if (c.contract != Contract{}) json.add("contract", contract_json(c.contract));
  if (c.kernel) json.add("kernel", family::launches_json(c, file));
  std::vector<Buffer> inputs;
  for (std::uint32_t id = 0; id < c.buffers.size(); ++id) {
    if (!q.is_output(BufferId{id})) inputs.push_back(c.buffers[id]);
  }
  write_file(file, json.add("buffers", family::buffers_json(std::move(inputs), file, place)).text());
}

}  // namespace tile_verify::quantizers
