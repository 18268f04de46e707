// The first wrong field of a quantizer's outputs, and why it may be wrong.
#include <fmt/format.h>

#include <algorithm>

#include "alternatives.hpp"
#include "diagnose/words.hpp"
#include "encoding/fields.hpp"
#include "model/box.hpp"
#include "model/text.hpp"
#include "stray_bytes.hpp"
#include "support/text.hpp"

namespace tile_verify::encoding {
namespace {

using diagnosis::number_text;

constexpr std::size_t kMostRecipesShown = 3;

struct Likely {
  std::string cause;
  std::string text;
};

class Doctor {
 public:
  Doctor(const Witness& run, const Witness* earlier)
      : run_(run),
        earlier_(earlier),
        q_(run.encoding.quantizer()),
        got_(q_, run.got),
        strays_(stray_bytes(run.encoding, run.got)) {
    for (const Group& group : run.encoding.groups()) {
      for (const Field& field : fields_of(q_, q_.recipe, group, &got_)) {
        if (field.part == Part::Code) ++cells_;
        if (field.accepts(got_.code_of(field))) continue;
        if (wrong_.empty()) group_ = &group;
        wrong_.push_back(field);
      }
    }
  }

  diagnosis::Explanation explanation(const diagnosis::TracedRun* traced_run) const {
    Diagnosis found;
    if (!wrong_.empty()) found.lines = {{"", headline(wrong_[0])}, {"expected", derivation(wrong_[0])}};
    diagnosis::Facts facts =
        traced_run != nullptr && !wrong_.empty() ? facts_of(wrong_[0], *traced_run) : diagnosis::Facts{};
    diagnosis::add_lines(found, facts.lines);
    if (!strays_.empty()) found.lines.push_back({wrong_.empty() ? "" : "also", strays_text()});
    Likely likely = wrong_.empty() ? only_strays() : cause();
    // The other causes take it that the right values were read.
    if (!facts.summary.empty() && likely.cause != "another place" && likely.cause != "swapped nibbles")
      likely = {"", facts.summary + facts.other_reading};
    found.lines.push_back({"likely", likely.text.empty() ? "no single cause found" : likely.text});
    found.cause = likely.cause;
    return {std::move(found), std::move(facts.bytes)};
  }

 private:
  diagnosis::Facts facts_of(const Field& field, const diagnosis::TracedRun& traced_run) const {
    const int bits = bits_of(field.tensor->type);
    std::vector<Coords> cells;
    for (const Cell& cell : group_->cells) {
      if (q_.computed_scale() != nullptr || field.part != Part::Code || &cell == field.cell)
        cells.push_back(model::cell_at(q_.source.space, cell.number));
    }
    std::vector<diagnosis::Ingredient> ingredients{{"the input", q_.source, cells}};
    if (field.part == Part::Code) ingredients.push_back({"the output", q_.destination(), cells, false, q_.outputs});
    const auto output =
        static_cast<std::size_t>(std::ranges::find(q_.outputs, field.tensor->buffer) - q_.outputs.begin());
    return traced_run.facts_of(output, field.index, bits, ingredients);
  }

  bool is_unwritten(const Field& field) const { return got_.code_of(field) == got_.initial_code_of(field); }

  static std::string code_text(const Field& field, std::uint32_t code) {
    return fmt::format("{} ({})", diagnosis::hex_text(code, field.type.bits()),
                       number_text(static_cast<float>(field.type.value_of(code))));
  }

  std::string headline(const Field& field) const {
    constexpr std::array kNames{"scale of ", "bias of ", "", "sum of "};
    const Index codes = std::ranges::count(wrong_, Part::Code, &Field::part);
    const Index others = std::ssize(wrong_) - codes;
    return fmt::format("{}out[{}]   expected {}   got {}   {} of {} differ{}", kNames.at(std::size_t(field.part)),
                       model::cell_text(q_.source.space, model::cell_at(q_.source.space, field.cell->number)),
                       code_text(field, field.code), code_text(field, got_.code_of(field)), count_text(codes),
                       count_text(cells_, "cell"),
                       others > 0 ? fmt::format(", and {} of their groups", count_text(others, "field")) : "");
  }

  std::string derivation(const Field& field) const {
    const std::string place = diagnosis::byte_text(q_.source, *field.tensor, field.index);
    if (field.part == Part::Code) {
      const float scale = q_.computed_scale() != nullptr ? scale_of(q_, *group_) : field.cell->given.scale;
      return fmt::format("{} under the scale {}  ->  {}  ->  {}", number_text(field.cell->value), number_text(scale),
                         number_text(field.from), place);
    }
    const auto [least, most] = std::ranges::minmax(group_->cells, {}, &Cell::value);
    return fmt::format("{} from {} to {}  ->  {}  ->  {}", count_text(std::ssize(group_->cells), "value"),
                       number_text(least.value), number_text(most.value), number_text(field.from), place);
  }

  std::string strays_text() const {
    const StrayByte& first = strays_[0];
    return fmt::format("{} byte {} became {}, and nothing belongs there{}", q_.source.buffer(first.buffer).name,
                       count_text(first.offset), diagnosis::hex_text(first.value, 8),
                       strays_.size() > 1 ? "; so did at least " + count_text(std::ssize(strays_) - 1) + " more" : "");
  }

  Likely only_strays() const {
    if (strays_.empty()) return {};
    if (strays_[0].buffer == q_.outputs[0])
      return {"extra store", "a cell that is masked, or past the space, was stored"};
    return {"padding", R"(the padding of the scales was written; "padding": "any" would allow that)"};
  }

  Likely cause() const {
    using Guess = Likely (Doctor::*)() const;
    for (Guess guess : {&Doctor::stored_elsewhere, &Doctor::unwritten, &Doctor::zero_signs, &Doctor::other_recipe,
                        &Doctor::flat_group, &Doctor::swapped_nibbles, &Doctor::misplaced_scales}) {
      if (Likely found = (this->*guess)(); !found.text.empty()) return found;
    }
    return {};
  }

  bool all_wrong(const auto& are) const { return std::ranges::all_of(wrong_, are); }

  Likely stored_elsewhere() const {
    const BufferId buffer = wrong_[0].tensor->buffer;
    if (std::ranges::none_of(wrong_, [&](const Field& field) { return is_unwritten(field); }) ||
        std::ranges::count(strays_, buffer, &StrayByte::buffer) == 0)
      return {};
    return {"another place", fmt::format("stores went to other places in {}: a stride, or its padding, differs",
                                         q_.source.buffer(buffer).name)};
  }

  Likely unwritten() const {
    if (!all_wrong([&](const Field& field) { return is_unwritten(field); })) return {};
    // One narrow code may equal the filler by chance.
    if (wrong_.size() == 1 && !other_recipe().text.empty()) return {};
    return {"unwritten", "nothing was written there"};
  }

  Likely zero_signs() const {
    if (!all_wrong([&](const Field& f) { return f.type.value_of(f.code) == f.type.value_of(got_.code_of(f)); }))
      return {};
    return {"zero sign", R"(only the signs of zeros differ; "contract": {"any_zero_sign": true} would allow that)"};
  }

  Likely other_recipe() const {
    const std::vector<Alternative> found = recipes_that_explain(run_, *group_, earlier_);
    if (found.empty()) return {};
    if (found[0].recipe.apply == Apply::Multiply) {
      return {
          "inverted scale",
          fmt::format(R"(the kernel multiplies by the scale{}; if it is handed a reciprocal, name that a "divisor")",
                      found[0].settings.empty() ? "" : ", and has " + found[0].settings)};
    }
    std::string text = "another recipe would explain it: ";
    for (std::size_t i = 0; i < std::min(found.size(), kMostRecipesShown); ++i)
      text += (i > 0 ? "; or " : "") + found[i].settings;
    return {"another recipe", text};
  }

  Likely flat_group() const {
    const bool is_flat = std::ranges::all_of(group_->cells, [](const Cell& cell) { return cell.value == 0; });
    if (!is_flat || q_.computed_scale() == nullptr || wrong_[0].part != Part::Code) return {};
    return {"zero group", "every value of the group is 0, and so is its scale: 0 / 0 is NaN"};
  }

  Likely swapped_nibbles() const {
    const auto is_neighbours = [&](Field field) {
      field.index ^= 1;
      return field.part == Part::Code && field.type.bits() == 4 && field.accepts(got_.code_of(field));
    };
    if (wrong_.size() < 2 || !all_wrong(is_neighbours)) return {};
    return {"swapped nibbles", "the two codes of each byte are swapped"};
  }

  Likely misplaced_scales() const {
    if (!all_wrong([](const Field& field) { return field.part == Part::Scale; })) return {};
    return {"", "every code is right, and only scales are wrong"};
  }

  const Witness& run_;
  const Witness* earlier_;
  const Quantizer& q_;
  Readback got_;
  std::vector<StrayByte> strays_;
  std::vector<Field> wrong_;
  const Group* group_ = nullptr;  // Of the first wrong field.
  Index cells_ = 0;
};

}  // namespace

diagnosis::Explanation diagnose(const Encoding& encoding, const Pieces& got, const Witness* witness,
                                const diagnosis::TracedRun* traced_run) {
  const Witness run{encoding, got};
  return Doctor(run, witness).explanation(traced_run);
}

}  // namespace tile_verify::encoding
