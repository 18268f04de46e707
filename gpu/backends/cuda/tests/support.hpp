// The backend on the stand-in driver, and small kernels to give it.
#pragma once

#include <map>
#include <set>

#include "options.hpp"
#include "support/files.hpp"

namespace tile_verify::cuda::test {

std::string stand_in_library();

// Workers that start while it lives use the stand-in, and log their calls.
class StandIn {
 public:
  explicit StandIn(const char* acting_as = "");
  ~StandIn();

  std::unique_ptr<Backend> backend(double seconds = 100) const;
  int calls(const std::string& function) const;
  std::set<std::string> functions_called() const;
  std::set<int> workers() const;  // Their process ids.

  // A case that copies the 4 bytes of its buffer x to its output, and then runs `more`, with %x and %out as addresses.
  Case copy_case(const std::string& more = "", const std::string& target = "sm_80") const;

 private:
  testing::ScratchFolder folder_;
  mutable int kernels_ = 0;
};

inline constexpr const char* kIllegalStore = "st.global.u32 [%out + 1099511627776], %word;";
inline constexpr const char* kEndlessLoop = "again: bra again;";

// These fail the test if the outcome is another.
Observed observed_in(const Outcome& outcome);
Fault only_fault_in(const Outcome& outcome);
std::string reason_in(const Outcome& outcome);
bool passes(const Case& c, const Outcome& outcome);

}  // namespace tile_verify::cuda::test
