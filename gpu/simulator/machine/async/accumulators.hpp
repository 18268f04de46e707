// The registers of a warp that a wgmma is still computing. They may be moved, since ptxas removes such moves, but not
// used.
#pragma once

#include "decode/program.hpp"

namespace tile_verify::ptx {

class Accumulators {
 public:
  void clear() {
    marks_.clear();
    committed_ = issued_ = completed_ = 0;
  }

  bool are_in_flight() const { return completed_ < issued_; }
  [[gnu::noinline]] void check(Warp& warp, const Op& next, Mask lanes);  // Before each operation, while some are.

  void issue(const Program& program, const Op& product);
  std::uint32_t commit() { return ++committed_; }
  std::uint32_t committed() const { return committed_; }
  void complete(std::uint32_t groups) { completed_ = std::max(completed_, groups); }

 private:
  struct Mark {
    std::uint32_t group = 0;  // From 1.
    std::uint32_t site = 0;
  };

  std::vector<Mark> marks_;
  std::uint32_t committed_ = 0;
  std::uint32_t issued_ = 0;  // The last group that holds a product.
  std::uint32_t completed_ = 0;
};

}  // namespace tile_verify::ptx
