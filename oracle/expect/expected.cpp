#include <fmt/format.h>
#include <omp.h>
#include <tile_verify/oracle.hpp>
#include <tile_verify/refusal.hpp>

#include <algorithm>
#include <exception>

#include "case/outputs.hpp"
#include "model/output.hpp"
#include "model/walk.hpp"
#include "vector/writer.hpp"

namespace tile_verify {
namespace {

// About a millisecond of work. On a busy machine, waiting for another thread to get a core costs more than that.
constexpr Index kLeastParallelCells = Index{1} << 22;
constexpr Index kTilesInShare = 8;

void write_in_parallel(const vectorised::Plan& plan, const vectorised::Destination& destination, Index steps) {
  const Index share = vectorised::kMaxTileCells / plan.tile.cells() * kTilesInShare * plan.tile.steps;
  std::exception_ptr failure;
#pragma omp parallel
  {
    std::optional<vectorised::Writer> writer;
#pragma omp for schedule(guided) nowait
    for (Index first = 0; first < steps; first += share) {
      try {
        if (!writer) writer.emplace(plan, destination);
        writer->write_steps(first, std::min(first + share, steps));
      } catch (...) {  // Such as bad_alloc, which would end the process if it left the region.
#pragma omp critical(tile_verify_expected_failure)
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

// Leaves alone the elements that the case does not write.
void write_cells(const Case& c, std::span<std::uint8_t> output) {
  const vectorised::Plan plan(c);
  const vectorised::Destination destination(c, plan.sources, plan.tile, plan.output, output);
  const Index cells = c.space.cells();
  const Index steps = cells / plan.tile.step_cells;
  if (cells >= kLeastParallelCells && omp_in_parallel() == 0) {
    write_in_parallel(plan, destination, steps);
  } else {
    vectorised::Writer(plan, destination).write_steps(0, steps);
  }
}

std::size_t expected_bytes(const Case& c) {
  if (!c.more_outputs.empty())
    throw BadInput(fmt::format("the case has {} outputs, and only `check` takes more than one", output_count(c)));
  if (output_elements(c) > limits::kOutputElements)
    throw BadInput(fmt::format("the output has {} elements, and only `check` takes more than {}", output_elements(c),
                               limits::kOutputElements));
  return static_cast<std::size_t>(output_size(c));
}

}  // namespace

Bytes expected_output(const Case& c) {
  Bytes output(expected_bytes(c));
  expected_output(c, output);
  return output;
}

void expected_output(const Case& c, std::span<std::uint8_t> output) {
  if (output.size() != expected_bytes(c)) {
    throw BadInput(fmt::format("the output has {} bytes, and the case needs {}", output.size(), expected_bytes(c)));
  }
  if (!vectorised::can_plan(c)) {
    std::ranges::copy(model::output_of(c), output.begin());
    return;
  }
  if (c.output.layout || c.output.masked == Masked::Untouched || !model::visits_every_cell_once(c))
    initial_output(c).read(0, output);
  write_cells(c, output);
}

Trace expected_trace(const Case& c) { return model::trace_of(c); }

}  // namespace tile_verify
