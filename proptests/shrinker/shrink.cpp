// The search: try each edit, keep those that leave a smaller case that still fails, until none does.
#include <tile_verify/shrink.hpp>
#include <tile_verify/validate.hpp>

#include <algorithm>

#include "edits.hpp"
#include "model/parts.hpp"
#include "model/walk.hpp"
#include "shrinker/budget.hpp"

namespace tile_verify {
namespace {

using shrinker::Edits;
using Pass = void (*)(Case&, Edits&);

constexpr std::array kPasses{shrinker::list_feature_edits, shrinker::list_axis_edits, shrinker::list_buffer_edits,
                             shrinker::list_layout_edits,  shrinker::list_type_edits, shrinker::list_number_edits,
                             shrinker::list_entry_edits};

// Every kept edit lowers this, so the search ends.
struct Size {
  Index cells = 0;
  Index features = 0;
  long double numbers = 0;
  long double entries = 0;
  auto operator<=>(const Size&) const = default;
};

long double magnitude(Index number) { return std::abs(static_cast<long double>(number)); }

// Dims that step onto values that finer ones reach. They make smaller numbers, but a case that is harder to read,
// and in which a value no longer says where it came from.
Index overlaps_in(std::vector<Dim> dims) {
  std::erase_if(dims, [](const Dim& dim) { return dim.extent <= 1; });
  std::ranges::stable_sort(dims, {}, [&](const Dim& dim) { return magnitude(dim.stride); });
  Index overlaps = 0;
  long double span = 1;
  for (const Dim& dim : dims) {
    if (magnitude(dim.stride) < span) ++overlaps;
    span += magnitude(dim.stride) * static_cast<long double>(dim.extent - 1);
  }
  return overlaps;
}

Size size_of(Case& c) {
  // A feature is whatever some edit can drop.
  Edits droppable;
  shrinker::list_feature_edits(c, droppable);
  shrinker::list_type_edits(c, droppable);
  Size size{.cells = c.space.cells(), .features = std::ssize(droppable) + std::ssize(c.space.axes)};
  model::for_each_value_tensor(
      c, [&](const Tensor& tensor, const model::Path&) { size.features += overlaps_in(tensor.dims); });
  shrinker::for_each_number(c, [&](Index number) { size.numbers += magnitude(number); });
  for (const Buffer& buffer : c.buffers) size.numbers += magnitude(buffer.size());
  shrinker::for_each_entry(c, [&](const Tensor&, Index, Index entry) { size.entries += magnitude(entry); });
  return size;
}

Index cost_of(const Case& c) {
  return shrinker::Budget::kCostOfARun + output_elements(c) + model::leaf_count(c) + model::worker_count(c);
}

class Neighbours {
 public:
  explicit Neighbours(Case c) : case_(std::move(c)), size_(size_of(case_)), cost_(cost_of(case_)) {}

  Case take() { return std::move(case_); }

  std::size_t count(Pass pass) {
    Edits edits;
    pass(case_, edits);
    return edits.size();
  }

  // None where the edit breaks a rule, or makes nothing smaller, or makes the case far slower to run.
  std::optional<Case> edited(Pass pass, std::size_t n) const {
    Case copy = case_;
    Edits edits;
    pass(copy, edits);
    edits[n]();
    shrinker::drop_unused_buffers(copy);
    if (!is_valid(copy) || size_of(copy) >= size_ || cost_of(copy) > 4 * cost_) return std::nullopt;
    return copy;
  }

 private:
  Case case_;
  Size size_;
  Index cost_;
};

// Its launch is fixed, or its output is tied to a buffer's size.
bool must_stay(const Case& c) { return c.kernel || c.output.buffer; }

}  // namespace

Case shrink(Case failing, const std::function<bool(const Case&)>& still_fails) {
  if (must_stay(failing)) return failing;
  shrinker::Budget budget(cost_of(failing));
  Neighbours best(std::move(failing));
  const auto keeps = [&](Pass pass, std::size_t n) {
    std::optional<Case> candidate = best.edited(pass, n);
    if (!candidate) return false;
    const Index cost = cost_of(*candidate);
    budget.tried(cost);
    if (!still_fails(*candidate)) return false;
    budget.kept(cost);
    best = Neighbours(std::move(*candidate));
    return true;
  };
  constexpr Pass kHalving = shrinker::list_halving_edits;
  for (std::size_t n = 0; n < best.count(kHalving) && budget.is_slow() && !budget.is_spent();)
    n = keeps(kHalving, n) ? 0 : n + 1;
  for (bool progress = true; progress;) {
    progress = false;
    for (Pass pass : kPasses) {
      for (std::size_t n = 0; n < best.count(pass) && !budget.is_spent();) {
        if (keeps(pass, n)) {
          progress = true;
        } else {
          ++n;
        }
      }
    }
  }
  return best.take();
}

std::vector<Case> smaller_cases(const Case& c) {
  std::vector<Case> smaller;
  if (must_stay(c)) return smaller;
  Neighbours neighbours(c);
  for (Pass pass : kPasses) {
    for (std::size_t n = 0, count = neighbours.count(pass); n < count; ++n) {
      if (auto candidate = neighbours.edited(pass, n)) smaller.push_back(std::move(*candidate));
    }
  }
  return smaller;
}

}  // namespace tile_verify
