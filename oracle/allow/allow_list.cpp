#include "allow/allow_list.hpp"

#include <algorithm>

#include "expect/allowance.hpp"

namespace tile_verify {

AllowList::AllowList(std::span<const Allowance> entries) {
  for (const Allowance& entry : entries) use_of(entry);
}

bool AllowList::admit(const Fault& fault) {
  bool allowed = false;
  for (AllowanceUse& use : uses_) {
    if (!covers(use.entry, fault)) continue;
    use.faults += fault.count;
    allowed = true;
  }
  return allowed;
}

void AllowList::merge(const AllowList& other) {
  for (const auto& [entry, faults] : other.uses_) use_of(entry).faults += faults;
}

AllowanceUse& AllowList::use_of(const Allowance& entry) {
  const auto found = std::ranges::find(uses_, entry, &AllowanceUse::entry);
  return found != uses_.end() ? *found : uses_.emplace_back(AllowanceUse{entry});
}

}  // namespace tile_verify
