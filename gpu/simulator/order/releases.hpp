// What each location's latest strong write, and the atomics since, have released to whoever reads it.
#pragma once

#include "order/views.hpp"

#include <map>

namespace tile_verify::ptx {

class Releases {
 public:
  explicit Releases(const Clock& clock) : clock_(clock) {}

  bool empty() const { return chains_.empty(); }
  void clear() { chains_.clear(); }

  void overwrite(std::uint64_t address, int size) {
    if (!chains_.empty()) chains_.erase(chains_.lower_bound(address), chains_.lower_bound(address + size));
  }

  void add(std::uint64_t address, BlockId writer, const ByScope<Knowledge>& released) {
    for (const Scope scope : kScopes) {
      if (released(scope)) chains_[address][{scope, clock_.group_of(writer, scope)}] |= released(scope);
    }
  }

  std::optional<ByScope<Knowledge>> seen_by(std::uint64_t address, BlockId reader) const {
    const auto chain = chains_.find(address);
    if (chain == chains_.end()) return std::nullopt;
    ByScope<Knowledge> seen;
    for (const Scope scope : kScopes) {
      const auto found = chain->second.find({scope, clock_.group_of(reader, scope)});
      if (found != chain->second.end()) seen(scope) = found->second;
    }
    return seen;
  }

 private:
  const Clock& clock_;
  // By address, and then by the threads that may acquire it.
  std::map<std::uint64_t, std::map<std::pair<Scope, BlockId>, Knowledge>> chains_;
};

}  // namespace tile_verify::ptx
