#include "values/values.hpp"

#include <fmt/format.h>

#include "accesses/wrapped_stores.hpp"
#include "case/outputs.hpp"
#include "diagnose/words.hpp"
#include "expect/contract.hpp"
#include "explain.hpp"
#include "model/tensor.hpp"
#include "model/walk.hpp"
#include "support/text.hpp"
#include "values/pattern.hpp"
#include "values/reruns.hpp"

namespace tile_verify::diagnosis {
namespace {

constexpr Index kMostCellsExcused = Index{1} << 18;

std::string headline(const Evidence& evidence) {
  const Case& c = evidence.of();
  const Sample first = evidence.wrong(0);
  const Index cells = std::ssize(evidence.wrong_cells());
  const Index strays = std::ssize(evidence.stray_elements());
  std::vector<std::string> counts;
  if (cells > 0) {
    counts.push_back(fmt::format("{} of {} {}", count_text(cells), count_text(c.space.cells(), "cell"),
                                 cells == 1 ? "differs" : "differ"));
  }
  if (strays > 0) counts.push_back(count_text(strays, "element") + " written outside the layout");
  return fmt::format(
      "{}   expected {}   got {}   {}",
      first.cell ? output_text(c, *first.cell) : fmt::format("{} element {}", output_buffer_name(c), first.element),
      element_text(c, first.expected), element_text(c, first.actual), joined(counts, ", "));
}

// The codes of 8-bit scales, less the few at either end that every wrong cell has one of.
std::optional<CodeRange> sound_scale_codes(const Case& c, std::span<const Sample> wrong) {
  constexpr std::uint32_t kMostDropped = 8;
  CodeRange range = c.contract.scale_codes.value_or(CodeRange{0, 255});
  for (const Sample& sample : wrong) {
    const std::vector<std::uint32_t> codes =
        sample.cell ? scale_codes_at(c, *sample.cell) : std::vector<std::uint32_t>{};
    if (codes.empty() || std::ranges::max(codes) > 255) return std::nullopt;
    const auto [least, greatest] = std::ranges::minmax(codes);
    if (least <= 255 - greatest) {
      range.first = std::max(range.first, least + 1);
    } else {
      range.last = std::min(range.last, greatest - 1);
    }
  }
  if (range.first > kMostDropped || range.last < 255 - kMostDropped) return std::nullopt;
  return range;
}

// The keys of the contract, each of which alone would excuse every wrong cell.
std::vector<ReportLine> relaxations(const Evidence& evidence, std::optional<Cause> cause) {
  const Case& c = evidence.of();
  const std::vector<Sample> wrong = evidence.wrong_samples(kMostCellsExcused);
  const std::string_view extent =
      evidence.wrong_count() > kMostCellsExcused ? "every wrong cell that was sampled" : "every wrong cell";
  std::vector<ReportLine> lines;
  const auto offer = [&](std::string_view key, auto relax) {
    Contract contract = c.contract;
    relax(contract);
    const auto excused = [&](const Sample& s) { return s.cell && excuses(contract, c, *s.cell, s.actual); };
    if (std::ranges::all_of(wrong, excused))
      lines.push_back({"contract", fmt::format(R"("contract": {{{}}} would allow {})", key, extent)});
  };
  offer(R"("any_zero_sign": true)", [](Contract& contract) { contract.any_zero_sign = true; });
  offer(R"("flushed_subnormals": true)", [](Contract& contract) { contract.flushed_subnormals = true; });
  // That key excuses anything at all in a cell, so it is not offered for a cause that has nothing to do with scales.
  if (cause && cause != Cause::SpecialCode && cause != Cause::FlushedSubnormals) return lines;
  if (const std::optional<CodeRange> range = sound_scale_codes(c, wrong)) {
    offer(fmt::format(R"("scale_codes": [{}, {}])", range->first, range->last),
          [&](Contract& contract) { contract.scale_codes = range; });
  }
  return lines;
}

}  // namespace

std::vector<ReportLine> value_lines(const Evidence& evidence) {
  const Case& c = evidence.of();
  std::vector<ReportLine> lines{{"", headline(evidence)}};
  if (const std::optional<Coords> first = evidence.wrong(0).cell) {
    lines.push_back({"expected", read_text(c, *first)});
    const bool has_own_walk = !c.kernel && c.levels != default_levels(c.space) && model::leaf_count(c) > 1;
    if (has_own_walk) lines.push_back({"worker", visitors_text(c, *first)});
  }
  if (evidence.wrong_count() > 1) lines.push_back({"pattern", pattern_text(evidence)});
  return lines;
}

Part diagnose_values(const Evidence& evidence, const Backend* backend) {
  const Case& c = evidence.of();
  Part part{.lines = value_lines(evidence)};
  std::vector<Index> stray_bytes;
  for (const Index element : evidence.stray_elements()) stray_bytes.push_back(element * output_element_bytes(c));
  part.suspects = causes_of_far_stores(evidence, stray_bytes);
  // No hypothesis replays a lookup, so the recorded facts must speak.
  if (!part.suspects.empty() || model::has_gathered_tensor(c)) return part;
  Trial trial(evidence);
  if (backend != nullptr) hear_reruns(trial, c, *backend);
  part.suspects = trial.confirmed_suspects();
  part.remedies = relaxations(evidence, choose(part.suspects).cause);
  return part;
}

}  // namespace tile_verify::diagnosis
