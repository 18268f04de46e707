// A diagnosis of a shrunk case. So small a case fits many causes, and other runs of its kernel tell them apart.
#pragma once

#include "diagnose/facts.hpp"

namespace tile_verify {

// A few of the failures that shrinking passed through, evenly spread from the first.
class EarlierFailures {
 public:
  struct Run {
    Case failing;
    Observed observed;
  };

  void add(const Case& c, const Observed& observed);
  std::span<const Run> kept() const { return kept_; }

 private:
  std::vector<Run> kept_;
  Index seen_ = 0;
  Index stride_ = 1;
};

// The faults alone, for a run of something other than a read. Empty where the contract allows them all.
Diagnosis diagnose_faults(const Contract& contract, std::span<const Fault> faults);

// As diagnose(), but a cause must also fit the earlier failures, and the case when it is run on other data.
diagnosis::Explanation diagnose_shrunk(const Case& c, const Observed& observed, const Backend& backend,
                                       const EarlierFailures& earlier);

}  // namespace tile_verify
