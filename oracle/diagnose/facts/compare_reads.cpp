// What a result was made from, in a case's own words.
#include <fmt/format.h>

#include "diagnose/words.hpp"
#include "explain.hpp"
#include "facts/difference.hpp"
#include "facts/source_lines.hpp"
#include "model/tensor.hpp"
#include "model/text.hpp"
#include "support/text.hpp"

namespace tile_verify::diagnosis {
namespace {

constexpr std::size_t kMostLoadsListed = 4;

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

// An extra term says more than the factor that came in with it.
const Fetch* first_extra(std::span<const Ingredient> ingredients, const Difference& difference) {
  const auto term = std::ranges::find_if(ingredients, &Ingredient::is_term);
  if (term == ingredients.end()) return difference.extra[0];
  const std::string& buffer = term->operand.buffer(term->operand.operand.values.codes.buffer).name;
  const auto found = std::ranges::find(difference.extra, buffer, [](const Fetch* load) { return load->access.buffer; });
  return found != difference.extra.end() ? *found : difference.extra[0];
}

std::string list_of(std::span<const Fetch* const> loads, const char* before_count = "and ") {
  std::vector<std::string> parts;
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const Fetch* load : loads) {
    const bool is_news = seen.emplace(load->access.buffer, load->source).second || loads.size() <= kMostLoadsListed;
    if (is_news && parts.size() < kMostLoadsListed)
      parts.push_back(fmt::format("{} at {}", used_bytes_text(*load), load->source));
  }
  if (parts.size() < loads.size())
    parts.push_back(before_count + count_text(std::ssize(loads) - std::ssize(parts), "more load"));
  return joined(parts, "; ");
}

void describe_steps(const Provenance& provenance, Facts& facts) {
  const char* label = provenance.is_constant ? "decided" : "computed";
  const std::vector<Provenance::Step>& steps = provenance.last_steps;
  if (provenance.not_finite && std::ranges::count(steps, *provenance.not_finite) == 0)
    facts.lines.push_back({label, provenance.not_finite->with_source()});
  for (const Provenance::Step& step : steps)
    facts.lines.push_back(
        {label, (&step == steps.data() && provenance.has_more_steps ? "... " : "") + step.with_source()});
}

void describe_agreement(const Difference& difference, const Provenance& provenance, Facts& facts) {
  std::vector<const Fetch*> right;
  std::vector<const Fetch*> others;
  for (const Fetch& load : provenance.loads) {
    if (load.used_bits != 0) (difference.wanted.contains(&load) ? right : others).push_back(&load);
  }
  for (const Fetch* load : others) facts.suspicion.index |= load->address;
  if (!right.empty())
    facts.lines.push_back(
        {"read",
         (right.size() > kMostLoadsListed ? "the right set of bytes: " : "the right bytes: ") + list_of(right)});
  if (right.empty() && others.size() <= kMostLoadsListed) {
    for (const Fetch* load : others) facts.lines.push_back({"read", load_text({}, provenance, *load)});
  } else if (!others.empty()) {
    facts.lines.push_back({"read", (right.empty() ? "" : "also, not compared: ") + list_of(others)});
  }
  describe_steps(provenance, facts);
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

std::string loads_beside(const Shortfall& missing, const Provenance& provenance) {
  if (provenance.is_constant) return "no load went into the value";
  std::vector<const Fetch*> others;
  for (const Fetch& load : provenance.loads) others.push_back(&load);
  const auto is_elsewhere = [&](const Fetch* load) { return load->access.buffer != missing.buffer(); };
  if (!std::ranges::all_of(others, is_elsewhere)) std::erase_if(others, is_elsewhere);
  return "only " + list_of(others);
}

// A load of the first missing term, or else of the first missing cell.
const Provenance::DeadEnd* dead_end_of(const Difference& difference, const Provenance& provenance) {
  const auto term =
      std::ranges::find_if(difference.missing, [](const Shortfall& each) { return each.ingredient->is_term; });
  const Shortfall& missing = term != difference.missing.end() ? *term : difference.missing[0];
  const Index byte = missing.needs[0].first_bit / 8;
  const auto found = std::ranges::find_if(provenance.dead_ends, [&](const Provenance::DeadEnd& each) {
    return each.access.buffer == missing.buffer() && byte >= each.access.offset &&
           byte < each.access.offset + each.access.bytes;
  });
  return found != provenance.dead_ends.end() ? &*found : nullptr;
}

std::string dead_end_text(const Provenance::DeadEnd& load) {
  return fmt::format("{} byte {}, loaded by {}, was last seen at {}", load.access.buffer,
                     count_text(load.access.offset), actor_text({.thread = load.thread, .source = load.source}),
                     load.last_use);
}

void describe_sets(const Difference& difference, Facts& facts) {
  const auto add = [&](const char* label, const Shortfall& cells) {
    facts.lines.push_back({label, fmt::format("{} at {}", cells.name(), cells_text(cells))});
  };
  for (const Shortfall& each : difference.missing) add("missing", each);
  if (difference.repetition != nullptr) add("repeated", difference.repeated);
  if (difference.extra.size() > 1) facts.lines.push_back({"extra", list_of(difference.extra, "and at least ")});
}

// With none of its own values, the cell may hold another's right result.
bool may_be_misplaced(const Difference& difference) {
  return std::ranges::any_of(difference.missing, [](const Shortfall& each) {
    return each.needs[0].role.empty() && each.needs.size() >= each.ingredient->cells.size();
  });
}

std::string summary_of(const Difference& difference, const Fetch* shown, bool is_sum) {
  if (difference.missing.empty()) {
    return fmt::format(
        fmt::runtime(shown == difference.repetition ? "{} at {} went in more often than the other terms"
                                                    : "{} at {} is no part of this cell, and went into it"),
        used_bytes_text(*shown), shown->source);
  }
  const Shortfall& missing = difference.missing[0];
  const Need& need = missing.needs[0];
  const Case& c = missing.ingredient->operand;
  if (shown == nullptr) {
    return fmt::format("{} at {} did not go into the value", missing.name(),
                       is_sum ? cells_text(missing) : byte_text(c, *need.tensor, need.first_bit / need.bits));
  }
  const std::string misread = fmt::format(
      fmt::runtime(overlap(c, need, *shown) != 0 ? "{} was loaded at {}, and other bits of that load took its place"
                                                 : "{} was read from the wrong place at {}"),
      missing.name(), shown->source);
  return shown->wrap ? fmt::format("{}: its offset wraps at {}", misread, shown->wrap->source) : misread;
}

Suspicion suspicion_of(const Difference& difference, const Fetch* shown, const Provenance& provenance,
                       bool was_loaded) {
  Suspicion suspicion{.path = provenance.path, .index = provenance.relays};
  if (shown != nullptr) suspicion.index |= shown->address;
  if (shown != nullptr && may_be_misplaced(difference)) suspicion.index |= provenance.store->address;
  if (was_loaded) {
    suspicion.guard = provenance.choices;
    suspicion.is_of_arithmetic = true;
  } else if (shown == nullptr || difference.missing.empty()) {
    suspicion.guard = provenance.choices |
                      guards_of(provenance, shown != nullptr ? shown->access.buffer : difference.missing[0].buffer(),
                                /*of_stores=*/false);
  }
  return suspicion;
}

}  // namespace

Facts compare_reads(std::span<const Ingredient> ingredients, const Provenance& provenance) {
  Difference difference = difference_of(ingredients, provenance);
  Facts facts{
      .is_known = !ingredients.empty(),
      .lacks = !difference.missing.empty(),
      .has_extra = !difference.extra.empty(),
      .bytes = std::move(difference.bytes),
      .suspicion = {
          .path = provenance.path, .index = provenance.relays, .guard = provenance.choices, .is_of_arithmetic = true}};
  const Fetch* shown = facts.has_extra ? first_extra(ingredients, difference) : nullptr;
  if (facts.lacks) shown = stand_in_for(difference.missing[0], difference.extra);
  if (shown == nullptr) shown = difference.repetition;
  if (!facts.lacks && shown == nullptr) {
    describe_agreement(difference, provenance, facts);
    return facts;
  }

  if (facts.lacks) describe_shortfall(difference.missing[0], facts);
  if (shown != nullptr) {
    std::vector<Case> operands;
    for (const Ingredient& ingredient : ingredients) operands.push_back(ingredient.operand);
    facts.lines.push_back({"read", (facts.lacks ? "" : "also ") + load_text(operands, provenance, *shown)});
    if (shown->wrap) facts.lines.push_back({"address", shown->wrap->with_source()});
  } else {
    facts.lines.push_back({"read", loads_beside(difference.missing[0], provenance)});
  }
  const Provenance::DeadEnd* dead_end = shown == nullptr ? dead_end_of(difference, provenance) : nullptr;
  if (provenance.is_constant) describe_steps(provenance, facts);
  const bool is_sum = ingredients.size() > 1 || ingredients[0].cells.size() > 1;
  if (is_sum) describe_sets(difference, facts);
  facts.summary = summary_of(difference, shown, is_sum);
  if (provenance.is_constant && provenance.not_finite) {
    facts.summary = "a constant was stored, by a choice that depends on " + provenance.not_finite->with_source();
  } else if (dead_end != nullptr) {
    facts.lines.push_back({"lost", dead_end_text(*dead_end)});
    facts.summary += ", though it was loaded";
  }
  if (shown != nullptr && !shown->wrap && may_be_misplaced(difference))
    facts.other_reading = "; or another cell's result was stored here, at " + provenance.store->source;
  facts.suspicion = suspicion_of(difference, shown, provenance, dead_end != nullptr);
  return facts;
}

std::string stride_that_fits(const Case& c, std::span<const Coords> cells, std::span<const Provenance> provenances) {
  if (model::is_gathered(c.operand.values)) return {};
  const Tensor& codes = c.operand.values.codes;
  std::vector<std::optional<Index>> strides(codes.dims.size());
  std::vector<bool> fits(codes.dims.size(), true);
  std::set<Index> places;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Ingredient ingredient{"", c, {cells[i]}};
    const Difference difference = difference_of({&ingredient, 1}, provenances[i]);
    const std::vector<Shortfall>& missing = difference.missing;
    const bool lacks_code = !missing.empty() && missing[0].needs[0].tensor == &ingredient.operand.operand.values.codes;
    const Fetch* read = lacks_code ? stand_in_for(missing[0], difference.extra) : nullptr;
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
