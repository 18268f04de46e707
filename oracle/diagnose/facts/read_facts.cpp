#include "facts/read_facts.hpp"

#include <algorithm>

#include "case/outputs.hpp"

namespace tile_verify::diagnosis {
namespace {

constexpr Index kCellsForAStride = 6;

bool is_about_place(Cause cause) { return cause <= Cause::AnotherGroupsScale; }
bool is_about_decoding(Cause cause) { return cause >= Cause::SignExtension && cause <= Cause::FlushedSubnormals; }

void hold_suspects_to(const Facts& facts, const std::string& stride, Suspects& suspects) {
  const bool is_only_a_sign = std::ranges::count(suspects, Cause::SignOfZero, &Suspect::cause) != 0;
  // A mistake in decoding may leave a side out, or take another width of field. It reads no other value.
  const bool reads_elsewhere = facts.lacks && facts.has_extra;
  std::erase_if(suspects, [&](const Suspect& suspect) {
    if (suspect.cause == Cause::NeverWritten) return true;
    if (suspect.cause == Cause::OrderOfOperations && is_only_a_sign) return true;
    if (is_about_place(suspect.cause)) return !facts.lacks && !facts.has_extra;
    return is_about_decoding(suspect.cause) && reads_elsewhere;
  });
  for (Suspect& suspect : suspects) {
    // Other bytes may hold the same values, so where a value came from is for the record to say.
    if (is_about_place(suspect.cause)) {
      suspect.text = facts.summary + stride;
      // Whether a stride is to blame is for the loads to say, too.
      if (!stride.empty() || suspect.cause == Cause::StrideFromShape) suspect.mechanism.clear();
      const bool is_about_pages = suspect.cause <= Cause::WildEntry && !suspect.mechanism.empty();
      if (!is_about_pages) (suspect.mechanism.empty() ? suspect.text : suspect.mechanism) += facts.other_reading;
    }
    // Several formulas give the same bits, and the report shows the kernel's own.
    if (suspect.cause == Cause::OrderOfOperations)
      suspect.text = "the steps are fused or reordered, and so round otherwise";
    if (is_about_decoding(suspect.cause) && suspect.cause != Cause::SignOfZero)
      suspect.text.insert(0, "the result is as if ");
  }
}

}  // namespace

void add_facts(Part& part, const Evidence& evidence, const TracedRun& traced_run, std::size_t output) {
  const Case& c = evidence.of();
  std::vector<Index> elements;
  std::vector<Coords> cells;
  for (const Index i : spread_over(evidence.wrong_count(), kCellsForAStride)) {
    const Sample sample = evidence.wrong(i);
    elements.push_back(sample.element);
    if (sample.cell) cells.push_back(*sample.cell);
  }
  const std::vector<Provenance> found = traced_run.of_elements(output, elements, 8 * output_element_bytes(c));
  std::vector<Ingredient> ingredients;
  if (!cells.empty()) ingredients.push_back({"", c, {cells[0]}});
  Facts facts = traced_run.facts_of(output, ingredients, found);
  if (facts.is_known && facts.is_stored) {
    std::string stride = stride_that_fits(c, cells, found);
    if (!stride.empty()) stride.insert(0, ": ");
    part.known = facts.summary + stride + facts.other_reading;
    hold_suspects_to(facts, stride, part.suspects);
  }
  part.bytes = std::move(facts.bytes);
  const auto expected = std::ranges::find(part.lines, "expected", &ReportLine::label);
  part.lines.insert(expected == part.lines.end() ? expected : expected + 1, facts.lines.begin(), facts.lines.end());
}

}  // namespace tile_verify::diagnosis
