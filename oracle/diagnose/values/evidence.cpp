#include "values/evidence.hpp"

#include <tile_verify/oracle.hpp>

#include <algorithm>

#include "expect/compare.hpp"
#include "model/box.hpp"
#include "model/decode.hpp"
#include "model/output.hpp"
#include "model/paging.hpp"
#include "model/walk.hpp"

namespace tile_verify::diagnosis {

bool same_bits(const Case& c, std::uint32_t a, std::uint32_t b) { return same_element(c.output.type, a, b); }

std::vector<Index> spread_over(Index count, Index most) {
  const Index leading = count <= most ? count : most / 4;
  std::vector<Index> chosen;
  chosen.reserve(static_cast<std::size_t>(std::min(count, most)));
  for (Index i = 0; i < leading; ++i) chosen.push_back(i);
  const Index runs = std::min(count, most) - leading;
  for (Index run = 0; run < runs; ++run) {
    const Index first = leading + (count - leading) * run / runs;
    const Index end = leading + (count - leading) * (run + 1) / runs;
    const auto scattered = static_cast<Index>(static_cast<std::uint64_t>(run) * 0x9E3779B97F4A7C15 >> 32);
    chosen.push_back(run + 1 == runs ? end - 1 : first + scattered % (end - first));
  }
  return chosen;
}

Evidence::Evidence(const Case& c, const Observed& observed) : case_(c), output_(c, observed) {
  std::vector<Index> wrong = output_.wrong_elements();
  if (!c.output.layout || wrong.empty()) {
    wrong_cells_ = std::move(wrong);
    return;
  }
  std::vector<bool> claimed(wrong.size());
  model::for_each_cell(c.space, [&](const Coords& x) {
    const std::optional<Index> element = model::output_element(c, x);
    const auto found = element ? std::ranges::lower_bound(wrong, *element) : wrong.end();
    if (found == wrong.end() || *found != *element) return;
    claimed[static_cast<std::size_t>(found - wrong.begin())] = true;
    wrong_cells_.push_back(model::row_major_index(c.space, x));
  });
  for (std::size_t i = 0; i < wrong.size(); ++i) {
    if (!claimed[i]) stray_elements_.push_back(wrong[i]);
  }
}

Sample Evidence::sample_of(std::optional<Coords> cell, Index element, bool is_wrong) const {
  return {cell, element, output_.expected(element), output_.actual(element), is_wrong};
}

Sample Evidence::wrong(Index i) const {
  const auto place = static_cast<std::size_t>(i);
  if (place >= wrong_cells_.size()) return sample_of(std::nullopt, stray_elements_[place - wrong_cells_.size()], true);
  const Coords x = model::cell_at(case_.space, wrong_cells_[place]);
  return sample_of(x, case_.output.layout ? *model::output_element(case_, x) : wrong_cells_[place], true);
}

std::vector<Sample> Evidence::wrong_samples(Index most) const {
  std::vector<Sample> samples;
  for (Index i : spread_over(wrong_count(), most)) samples.push_back(wrong(i));
  return samples;
}

std::vector<Sample> Evidence::right_samples(Index most) const {
  const bool all_visited = model::visits_every_cell_once(case_);
  std::vector<Sample> samples;
  for (Index index : spread_over(case_.space.cells(), most)) {
    if (std::ranges::binary_search(wrong_cells_, index)) continue;
    const Coords x = model::cell_at(case_.space, index);
    const std::optional<Index> element = model::output_element(case_, x);
    if (!element) continue;
    const Sample sample = sample_of(x, *element, false);
    if (all_visited || model::output_bits_at(case_, model::operand_place(case_, x)) == sample.expected)
      samples.push_back(sample);
  }
  return samples;
}

}  // namespace tile_verify::diagnosis
