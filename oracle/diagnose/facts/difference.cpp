#include "facts/difference.hpp"

#include <algorithm>

#include "support/integers.hpp"

namespace tile_verify::diagnosis {
namespace {

class Comparison {
 public:
  explicit Comparison(const Provenance& provenance) : provenance_(provenance) {
    for (const Fetch& load : provenance.loads) {
      for (Index i = 0; i < load.access.bytes; ++i)
        by_byte_.insert({{load.access.buffer, load.access.offset + i}, &load});
    }
  }

  void expect(const Ingredient& ingredient) {
    const Case& c = ingredient.operand;
    const BufferId codes = c.operand.values.codes.buffer;
    if (std::ranges::count(ingredient.unread, codes) == 0) buffers_.insert(c.buffer(codes).name);
    std::map<const Tensor*, std::size_t> places;
    std::vector<Term> terms;
    for (const Coords& cell : ingredient.cells) {
      for (Need& need : needs_of(c, cell)) {
        if (std::ranges::count(ingredient.unread, need.tensor->buffer) != 0) continue;
        buffers_.insert(c.buffer(need.tensor->buffer).name);
        std::set<const Fetch*> loads = loads_of(c, need);
        mark(c, need, loads.empty() ? &ByteUse::is_missing : &ByteUse::is_right);
        found_.wanted.insert(loads.begin(), loads.end());
        if (loads.empty()) {
          const auto [place, is_new] = places.try_emplace(need.tensor, found_.missing.size());
          if (is_new) found_.missing.push_back({&ingredient});
          found_.missing[place->second].needs.push_back(std::move(need));
        } else if (ingredient.is_term && need.tensor == &c.operand.values.codes) {
          std::erase_if(loads, [&](const Fetch* load) {
            return !load->counts || (overlap(c, need, *load) & load->used_bits) == 0;
          });
          if (!loads.empty()) terms.push_back({std::move(need), std::move(loads)});
        }
      }
    }
    find_repeats(ingredient, terms);
  }

  // A load with no weight is extra only where it alone can have taken the place of what is missing.
  Difference finish() && {
    const auto is_unwanted = [&](const Fetch& load) {
      return !found_.wanted.contains(&load) && buffers_.contains(load.access.buffer);
    };
    std::set<std::string_view> weighed;
    for (const Fetch& load : provenance_.loads) {
      if (load.counts && is_unwanted(load)) weighed.insert(load.access.buffer);
    }
    for (const Fetch& load : provenance_.loads) {
      const auto takes_the_place_of = [&](const Shortfall& each) { return each.buffer() == load.access.buffer; };
      if (!is_unwanted(load)) continue;
      if (!load.counts &&
          (weighed.contains(load.access.buffer) || std::ranges::none_of(found_.missing, takes_the_place_of)))
        continue;
      found_.extra.push_back(&load);
      for (Index i = 0; i < load.access.bytes; ++i) {
        if ((load.touched_bits >> 8 * i & 0xFF) != 0)
          found_.bytes[load.access.buffer][load.access.offset + i].is_extra = true;
      }
    }
    return std::move(found_);
  }

 private:
  struct Term {
    Need need;
    std::set<const Fetch*> loads;
  };

  std::set<const Fetch*> loads_of(const Case& c, const Need& need) const {
    const std::string& buffer = c.buffer(need.tensor->buffer).name;
    std::set<const Fetch*> loads;
    const auto end = by_byte_.upper_bound({buffer, (need.first_bit + need.bits - 1) / 8});
    for (auto at = by_byte_.lower_bound({buffer, need.first_bit / 8}); at != end; ++at) {
      if ((overlap(c, need, *at->second) & at->second->touched_bits) != 0) loads.insert(at->second);
    }
    return loads;
  }

  void mark(const Case& c, const Need& need, bool ByteUse::* how) {
    std::map<Index, ByteUse>& uses = found_.bytes[c.buffer(need.tensor->buffer).name];
    for (Index byte = need.first_bit / 8; byte * 8 < need.first_bit + need.bits; ++byte) uses[byte].*how = true;
  }

  // Sequences may share a page, and so one sequence's terms a place.
  void find_repeats(const Ingredient& ingredient, std::span<const Term> terms) {
    std::map<Index, std::size_t> sharers;
    for (const Term& term : terms) ++sharers[term.need.first_bit];
    const auto times = [&](const Term& term) {
      return ceil_div(std::ssize(term.loads), Index(sharers[term.need.first_bit]));
    };
    const Index usual = terms.empty() ? 0 : times(*std::ranges::min_element(terms, {}, times));
    for (const Term& term : terms) {
      if (times(term) == usual) continue;
      if (found_.repetition == nullptr) found_.repetition = *term.loads.rbegin();
      found_.repeated.ingredient = &ingredient;
      found_.repeated.needs.push_back(term.need);
      mark(ingredient.operand, term.need, &ByteUse::is_repeated);
    }
  }

  const Provenance& provenance_;
  std::multimap<std::pair<std::string_view, Index>, const Fetch*> by_byte_;
  std::set<std::string_view> buffers_;
  Difference found_;
};

}  // namespace

Difference difference_of(std::span<const Ingredient> ingredients, const Provenance& provenance) {
  Comparison comparison(provenance);
  for (const Ingredient& ingredient : ingredients) comparison.expect(ingredient);
  return std::move(comparison).finish();
}

}  // namespace tile_verify::diagnosis
