// Where a campaign's cases come from: the generator, a family, a file, or the rows of a model.
#pragma once

#include <tile_verify/case.hpp>

#include <functional>
#include <optional>
#include <stdexcept>

namespace tile_verify {

// Whether a valid case fails in the same way as the one being shrunk.
using StillFails = std::function<bool(const Case&)>;

// A source cannot make a case, such as a family whose preconditions reject nearly everything. There is no verdict.
class NothingToDraw : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Shrunk {
  Case smallest;
  std::string variables;  // Of a family, such as "batch=1, lens=[17]".
};

// Called from many threads at once.
class CaseSource {
 public:
  virtual ~CaseSource() = default;

  // None where there is no end to the cases.
  virtual std::optional<Index> count() const { return std::nullopt; }
  // A valid case that depends on the seed and the index alone.
  virtual Case draw(std::uint64_t seed, Index index) const = 0;
  // The smallest failing case found, starting from the one drawn. Deterministic.
  virtual Shrunk shrink(std::uint64_t seed, Index index, const StillFails& still_fails) const = 0;
  // Its one case is a file that replays as it is.
  virtual bool is_case_file() const { return false; }
  // A case has been judged, and the memory under it may go.
  virtual void release(Index /*index*/) const {}
};

}  // namespace tile_verify
