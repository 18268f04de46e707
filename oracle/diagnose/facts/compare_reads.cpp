// The difference between the bits that a result was made from and those that the oracle reads for it.
#include <fmt/format.h>

#include <map>
#include <set>

#include "diagnose/words.hpp"
#include "explain.hpp"
#include "facts/places.hpp"
#include "model/tensor.hpp"
#include "model/text.hpp"
#include "support/text.hpp"

namespace tile_verify::diagnosis {
namespace {

using Fetch = Provenance::Load;

constexpr std::size_t kMostLoadsListed = 4;

// One part of one ingredient, such as K's scales, and the cells for which it was not read.
struct Shortfall {
  const Ingredient* ingredient = nullptr;
  std::vector<Need> needs;

  const std::string& buffer() const { return ingredient->operand.buffer(needs[0].tensor->buffer).name; }
  std::string name() const {
    const std::string& role = needs[0].role;
    if (ingredient->name.empty()) return "the " + (role.empty() ? "code" : role);
    return role.empty() ? ingredient->name : fmt::format("{}'s {}", ingredient->name, role);
  }
};

struct Difference {
  std::vector<Shortfall> missing;
  std::vector<const Fetch*> extra;  // Of buffers that the oracle reads, but of none of its bits.
};

Difference difference_of(std::span<const Ingredient> ingredients, const Provenance& provenance) {
  std::multimap<std::pair<std::string_view, Index>, const Fetch*> by_byte;
  for (const Fetch& load : provenance.loads) {
    for (Index i = 0; i < load.access.bytes; ++i) by_byte.insert({{load.access.buffer, load.access.offset + i}, &load});
  }
  Difference difference;
  std::set<const Fetch*> wanted;
  std::set<std::string_view> buffers;
  for (const Ingredient& ingredient : ingredients) {
    const Case& c = ingredient.operand;
    buffers.insert(c.buffer(c.operand.values.codes.buffer).name);
    std::map<const Tensor*, std::size_t> places;
    for (const Coords& cell : ingredient.cells) {
      for (Need& need : needs_of(c, cell)) {
        const std::string& buffer = c.buffer(need.tensor->buffer).name;
        buffers.insert(buffer);
        bool is_met = false;
        const auto end = by_byte.upper_bound({buffer, (need.first_bit + need.bits - 1) / 8});
        for (auto at = by_byte.lower_bound({buffer, need.first_bit / 8}); at != end; ++at) {
          if ((overlap(c, need, *at->second) & at->second->touched_bits) == 0) continue;
          is_met = true;
          wanted.insert(at->second);
        }
        if (is_met) continue;
        const auto [place, is_new] = places.try_emplace(need.tensor, difference.missing.size());
        if (is_new) difference.missing.push_back({&ingredient});
        difference.missing[place->second].needs.push_back(std::move(need));
      }
    }
  }
  for (const Fetch& load : provenance.loads) {
    const auto takes_the_place_of = [&](const Shortfall& each) { return each.buffer() == load.access.buffer; };
    if (wanted.contains(&load) || !buffers.contains(load.access.buffer)) continue;
    if (load.counts || std::ranges::any_of(difference.missing, takes_the_place_of)) difference.extra.push_back(&load);
  }
  return difference;
}

// "b=0, s=16-31, d=0-63"
std::string cells_text(const Shortfall& shortfall) {
  const Space& space = shortfall.ingredient->operand.space;
  std::vector<std::string> axes;
  for (const AxisId axis : space.ids()) {
    std::set<Index> seen;
    for (const Need& need : shortfall.needs) seen.insert(need.cell[axis]);
    axes.push_back(fmt::format("{}={}", space[axis].name, ranges_text(std::vector(seen.begin(), seen.end()), 3)));
  }
  return joined(axes, "; ");
}

// The load that stood in for a need: the first in its buffer of about its width.
const Fetch* stand_in_for(const Shortfall& shortfall, std::span<const Fetch* const> extra) {
  const Fetch* best = nullptr;
  const auto misfit = [&](const Fetch* load) {
    return std::abs(std::popcount(load->touched_bits) - shortfall.needs[0].bits);
  };
  for (const Fetch* load : extra) {
    if (load->access.buffer == shortfall.buffer() && (best == nullptr || misfit(load) < misfit(best))) best = load;
  }
  return best;
}

std::string list_of(std::span<const Fetch* const> loads) {
  std::vector<std::string> parts;
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const Fetch* load : loads) {
    const bool is_news = seen.emplace(load->access.buffer, load->source).second || loads.size() <= kMostLoadsListed;
    if (is_news && parts.size() < kMostLoadsListed)
      parts.push_back(fmt::format("{} at {}", used_bytes_text(*load), load->source));
  }
  if (parts.size() < loads.size())
    parts.push_back("and " + count_text(std::ssize(loads) - std::ssize(parts), "more load"));
  return joined(parts, "; ");
}

void describe_agreement(std::span<const Ingredient> ingredients, const Provenance& provenance, Facts& facts) {
  std::vector<const Fetch*> used;
  for (const Fetch& load : provenance.loads) {
    if (load.used_bits != 0) used.push_back(&load);
  }
  if (!used.empty()) facts.lines.push_back({"read", (ingredients.empty() ? "" : "the right bytes: ") + list_of(used)});
  for (const Provenance::Step& step : provenance.last_steps) {
    const bool is_first = &step == provenance.last_steps.data();
    facts.lines.push_back({"computed", fmt::format("{}{} at {}", is_first && provenance.has_more_steps ? "... " : "",
                                                   step.text, step.source)});
  }
}

void describe_shortfall(const Shortfall& first, Facts& facts) {
  const Ingredient& ingredient = *first.ingredient;
  const Need& need = first.needs[0];
  const Case& c = ingredient.operand;
  if (ingredient.name.empty() && need.role.empty()) return;  // The report has that line already.
  const std::string where =
      need.role.empty() ? read_text(c, need.cell) : byte_text(c, *need.tensor, need.first_bit / need.bits);
  facts.lines.push_back(
      {"expected", fmt::format("{} at ({}): {}", first.name(), model::cell_text(c.space, need.cell), where)});
}

}  // namespace

Facts compare_reads(std::span<const Ingredient> ingredients, const Provenance& provenance) {
  const auto [missing, extra] = difference_of(ingredients, provenance);
  Facts facts{.lacks = !missing.empty(), .has_extra = !extra.empty()};
  if (!facts.lacks && !facts.has_extra) {
    describe_agreement(ingredients, provenance, facts);
    return facts;
  }
  std::vector<Case> operands;
  for (const Ingredient& ingredient : ingredients) operands.push_back(ingredient.operand);
  const Fetch* shown = facts.lacks ? stand_in_for(missing[0], extra) : extra[0];
  if (facts.lacks) describe_shortfall(missing[0], facts);
  if (shown != nullptr) {
    facts.lines.push_back({"read", (facts.lacks ? "" : "also ") + load_text(operands, provenance, *shown)});
    if (shown->wrap)
      facts.lines.push_back({"address", fmt::format("{} at {}", shown->wrap->text, shown->wrap->source)});
  } else {
    std::vector<const Fetch*> others;
    for (const Fetch& load : provenance.loads) {
      if (load.access.buffer == missing[0].buffer()) others.push_back(&load);
    }
    for (const Fetch& load : others.empty() ? provenance.loads : std::span<const Fetch>()) others.push_back(&load);
    facts.lines.push_back(
        {"read", others.empty() ? "nothing: the value depends on no load" : "only " + list_of(others)});
  }
  const bool is_sum = ingredients.size() > 1;
  for (const Shortfall& each : is_sum ? missing : std::span<const Shortfall>()) {
    facts.lines.push_back({"missing", fmt::format("{} at {}", each.name(), cells_text(each))});
  }
  if (extra.size() > 1 && is_sum) facts.lines.push_back({"extra", list_of(extra)});

  if (!facts.lacks) {
    facts.summary =
        fmt::format("{} at {} is no part of this cell, and went into it", used_bytes_text(*shown), shown->source);
  } else if (shown == nullptr) {
    facts.summary = fmt::format("{} was left out{}", missing[0].name(), is_sum ? " at " + cells_text(missing[0]) : "");
  } else {
    facts.summary = fmt::format("{} was read from the wrong place, at {}", missing[0].name(), shown->source);
    if (shown->wrap) facts.summary += fmt::format(": its offset wraps at {}", shown->wrap->source);
  }
  return facts;
}

std::string stride_that_fits(const Case& c, std::span<const Coords> cells, std::span<const Provenance> provenances) {
  const Tensor& codes = c.operand.values.codes;
  std::vector<std::optional<Index>> strides(codes.dims.size());
  std::vector<bool> fits(codes.dims.size(), true);
  std::set<Index> places;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Ingredient ingredient{"", c, {cells[i]}};
    const auto [missing, extra] = difference_of({&ingredient, 1}, provenances[i]);
    const bool lacks_code = !missing.empty() && missing[0].needs[0].tensor == &ingredient.operand.operand.values.codes;
    const Fetch* read = lacks_code ? stand_in_for(missing[0], extra) : nullptr;
    if (read == nullptr) return {};
    const Need& need = missing[0].needs[0];
    const Index moved = (first_used_bit(*read) / need.bits) - need.first_bit / need.bits;
    places.insert(need.first_bit);
    for (std::size_t d = 0; d < codes.dims.size(); ++d) {
      std::vector<Dim> only_this = codes.dims;
      for (Dim& dim : only_this) dim.stride = &dim == &only_this[d] ? 1 : 0;
      const Index digit = model::offset_of(only_this, need.place);
      const Index stride = digit == 0 ? 0 : codes.dims[d].stride + moved / digit;
      fits[d] = fits[d] && digit != 0 && moved % digit == 0 && stride >= 0 && strides[d].value_or(stride) == stride;
      strides[d] = stride;
    }
  }
  if (places.size() < 2 || std::ranges::count(fits, true) != 1) return {};
  const auto d = static_cast<std::size_t>(std::ranges::find(fits, true) - fits.begin());
  const Dim& dim = codes.dims[d];
  const bool is_page = c.operand.paging && dim.axis == c.operand.paging->sequence;
  if (is_page) return {};  // Another page fits that too.
  return fmt::format("its loads fit a stride of {} along {}, where the case has {}", count_text(*strides[d]),
                     c.space[dim.axis].name, count_text(dim.stride));
}

}  // namespace tile_verify::diagnosis
