// What a kernel did for a wrong cell, as the simulator recorded it, set beside what the oracle reads.
#pragma once

#include <tile_verify/diagnosis.hpp>

#include "workload/user_workload.hpp"

namespace tile_verify::diagnosis {

// Runs one workload again, to see where its values came from. It borrows the backend.
class TracedRun {
 public:
  // None unless the backend can tell.
  static std::optional<TracedRun> of(const Backend* backend, workload::CaseWorkload made);

  // Of elements of one output. Empty where the run is too long to record.
  std::vector<Provenance> of_elements(std::size_t output, std::span<const Index> elements, int element_bytes) const;
  // How the address of this stray or misaligned access was computed. None for any other fault.
  std::vector<ReportLine> address_lines(const Fault& fault, std::span<const Case> operands) const;
  // With their text, where they are in a kernel's own file.
  std::vector<ReportLine> path_lines(const Provenance& provenance) const;
  // Who wrote beside an element that nothing wrote.
  std::vector<ReportLine> unwritten_lines(std::size_t output, Index element, int element_bytes) const;

 private:
  TracedRun(const workload::Runner& runner, workload::CaseWorkload made) : runner_(runner), made_(std::move(made)) {}

  const workload::Runner& runner_;
  workload::CaseWorkload made_;
};

// Cells of one operand that a result is to be made of.
struct Ingredient {
  std::string name;  // Empty for a read's only operand.
  Case operand;
  std::vector<Coords> cells;
};

struct Facts {
  std::vector<ReportLine> lines;
  bool lacks = false;      // Bits that the oracle reads played no part.
  bool has_extra = false;  // Other bits of the same buffers did.
  std::string summary;     // Of those two, as a sentence.
};

// Without ingredients, it only says what was read.
Facts compare_reads(std::span<const Ingredient> ingredients, const Provenance& provenance);

// Says which stride the kernel used, if one other stride accounts for what it read for each of these cells.
std::string stride_that_fits(const Case& c, std::span<const Coords> cells, std::span<const Provenance> provenances);

}  // namespace tile_verify::diagnosis
