#include "alternatives.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "encoding/fields.hpp"

namespace tile_verify::encoding {
namespace {

struct Change {
  std::string_view key;
  std::string setting;
  std::function<void(Recipe&)> make;
};

class Changes {
 public:
  // `stored` is the scale that the kernel stored for a wrong group, which may be a floor or a stand-in for 0.
  Changes(const Quantizer& q, float stored) : recipe_(q.recipe) {
    add_words("apply", &Recipe::apply, kApplyRules);
    add_words("rounding", &Recipe::rounding, kRoundings);
    add_words("overflow", &Recipe::overflow, kOverflowRules);
    if (q.computed_scale() == nullptr) {
      all_.push_back({"apply", "", [](Recipe& recipe) { recipe.apply = Apply::Multiply; }});
      return;
    }
    add_words("scale", &Recipe::scale, kScaleRules);
    add("stored_scale", &Recipe::stored_scale, !recipe_.stored_scale);
    if (q.sum) add_words("sum", &Recipe::sum, kSumRules);
    // AMD's e4m3 ends at 240, which kernels that serve both vendors use or halve 448 for.
    for (float target : {224.0F, 240.0F, recipe_.target + 0.5F, recipe_.target + 1})
      add("target", &Recipe::target, target);
    if (!(stored > 0) || std::isinf(stored)) return;
    add("least_scale", &Recipe::least_scale, stored);
    add("scale_of_zero", &Recipe::scale_of_zero, stored);
  }

  const std::vector<Change>& all() const { return all_; }

 private:
  template <class T>
  void add(std::string_view key, T Recipe::* member, T value, std::string_view word = {}) {
    if (recipe_.*member == value) return;
    std::string setting = fmt::format(R"("{}": "{}")", key, word);
    if constexpr (!std::is_enum_v<T>) setting = fmt::format(R"("{}": {})", key, value);
    all_.push_back({key, std::move(setting), [=](Recipe& recipe) { recipe.*member = value; }});
  }

  template <class Enum>
  void add_words(std::string_view key, Enum Recipe::* member, std::span<const std::string_view> words) {
    for (std::size_t i = 0; i < words.size(); ++i) add(key, member, static_cast<Enum>(i), words[i]);
  }

  const Recipe& recipe_;
  std::vector<Change> all_;
};

bool explains_group(const Witness& run, const Recipe& recipe, const Group& group) {
  const Quantizer& q = run.encoding.quantizer();
  const Readback got(q, run.got);
  return std::ranges::all_of(fields_of(q, recipe, group, &got),
                             [&](const Field& field) { return field.accepts(got.code_of(field)); });
}

using ChangeSet = std::vector<const Change*>;

Recipe changed(const Witness& run, const ChangeSet& changes) {
  Recipe recipe = run.encoding.quantizer().recipe;
  for (const Change* change : changes) change->make(recipe);
  return recipe;
}

bool explains_run(const Witness& run, const ChangeSet& changes) {
  const Recipe recipe = changed(run, changes);
  return suits(run.encoding.quantizer(), recipe) && std::ranges::all_of(run.encoding.groups(), [&](const Group& group) {
           return explains_group(run, recipe, group);
         });
}

}  // namespace

std::vector<Alternative> recipes_that_explain(const Witness& run, const Group& wrong, const Witness* earlier) {
  const Quantizer& q = run.encoding.quantizer();
  const Field first = fields_of(q, q.recipe, wrong).front();
  const Changes exact(q, static_cast<float>(first.type.value_of(Readback(q, run.got).code_of(first))));
  // These two only judge less, so they fit whatever a closer change does, and come after those.
  const std::vector<Change> looser{{"approximate", R"("approximate": true)", [](Recipe& r) { r.approximate = true; }},
                                   {"nan", R"("nan": "any")", [](Recipe& r) { r.nan = NanRule::Any; }}};
  std::array<std::vector<ChangeSet>, 4> tiers;
  for (const Change& loose : looser) tiers[1].push_back({&loose});
  for (const Change& change : exact.all()) {
    tiers[0].push_back({&change});
    for (const Change* other = &change + 1; other != exact.all().data() + exact.all().size(); ++other) {
      if (other->key != change.key) tiers[2].push_back({&change, other});
    }
    for (const Change& loose : looser) tiers[3].push_back({&change, &loose});
  }

  std::vector<Alternative> found;
  for (const std::vector<ChangeSet>& tier : tiers) {
    for (const ChangeSet& changes : tier) {
      const Recipe recipe = changed(run, changes);
      if (!suits(q, recipe) || !explains_group(run, recipe, wrong) || !explains_run(run, changes)) continue;
      if (earlier != nullptr && !explains_run(*earlier, changes)) continue;
      std::string& settings = found.emplace_back(Alternative{recipe}).settings;
      for (const Change* change : changes)
        settings += (settings.empty() || change->setting.empty() ? "" : ", ") + change->setting;
    }
    if (!found.empty()) break;
  }
  return found;
}

}  // namespace tile_verify::encoding
