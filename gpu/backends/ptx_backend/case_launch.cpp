#include "case_launch.hpp"

#include "simulator/decode/addresses.hpp"

namespace tile_verify::ptx {

CaseLaunch::CaseLaunch(const Case& c) {
  for (const Buffer& buffer : c.buffers) {
    buffers_.push_back(buffer_address(regions_.size()));
    regions_.push_back(Region::input(buffers_.back(), buffer));
  }
  observed_.output.assign(output_elements(c) * output_element_bytes(c), kUnwrittenByte);
  output_ = add_writable("output", observed_.output);
}

std::uint64_t CaseLaunch::add_writable(std::string name, std::span<std::uint8_t> bytes) {
  return regions_.emplace_back(Region::output(std::move(name), buffer_address(regions_.size()), bytes)).address;
}

CaseRun CaseLaunch::run(const Program& program, const Shape& shape, Bytes parameters, std::uint64_t step_limit,
                        const RunOptions& options) && {
  Execution execution = ptx::run(program, {shape, std::move(parameters), std::move(regions_), step_limit});
  observed_.faults = std::move(execution.faults);
  observed_.notes = std::move(execution.notes);
  for (std::size_t buffer = 0; options.count_loads && buffer < buffers_.size(); ++buffer) {
    int bytes = 1;
    for (const std::uint64_t loads : execution.loads[buffer]) {
      if (loads != 0) observed_.loads.push_back({static_cast<BufferId>(buffer), bytes, static_cast<Index>(loads)});
      bytes *= 2;
    }
  }
  return {std::move(observed_), execution.thread_instructions};
}

}  // namespace tile_verify::ptx
