// A case's memory, laid out for the executor.
#pragma once

#include "ptx_backend/case_runner.hpp"

namespace tile_verify::ptx {

class CaseLaunch {
 public:
  explicit CaseLaunch(const Case& c);

  const std::vector<std::uint64_t>& buffers() const { return buffers_; }  // Their addresses.
  std::uint64_t output() const { return output_; }
  std::uint64_t add_writable(std::string name, std::span<std::uint8_t> bytes);

  CaseRun run(const Program& program, const Shape& shape, Bytes parameters, std::uint64_t step_limit,
              const RunOptions& options) &&;

 private:
  Observed observed_;
  std::vector<Region> regions_;
  std::vector<std::uint64_t> buffers_;
  std::uint64_t output_ = 0;
};

}  // namespace tile_verify::ptx
