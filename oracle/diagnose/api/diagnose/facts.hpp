// What a kernel did for a wrong cell, as the simulator recorded it, set beside what the oracle reads.
#pragma once

#include <tile_verify/diagnosis.hpp>

#include "workload/user_workload.hpp"

#include <map>

namespace tile_verify::diagnosis {

// Cells of one operand that a result is to be made of.
struct Ingredient {
  std::string name;  // Empty for a read's only operand.
  Case operand;
  std::vector<Coords> cells;
  bool is_term = false;            // A sum takes each cell once.
  std::vector<BufferId> unread{};  // The kernel writes these, or is not given them.
};

struct ByteUse {
  bool is_right = false;
  bool is_missing = false;
  bool is_extra = false;
  bool is_repeated = false;
};

using ByteUses = std::map<std::string, std::map<Index, ByteUse>>;  // By buffer and offset.

// The lines of source in which the mistake may lie.
struct Suspicion {
  Provenance::Lines path;         // They computed the value.
  Provenance::Lines index;        // They computed an address that may be wrong.
  Provenance::Lines guard;        // They decided whether an access was made, or which operand was taken.
  bool is_of_arithmetic = false;  // Then the path matters most. Otherwise it matters least.
};

struct Facts {
  std::vector<ReportLine> lines;
  bool is_stored = true;
  bool is_known = false;      // Otherwise nothing was recorded, or there was nothing to compare it with.
  bool lacks = false;         // Bits that the oracle reads played no part.
  bool has_extra = false;     // Other bits of the same buffers did.
  std::string summary;        // Of any difference, as a sentence.
  std::string other_reading;  // Of the same facts: a clause that starts "; or", to end that sentence.
  ByteUses bytes;
  Suspicion suspicion;
};

struct Explanation {
  Diagnosis diagnosis;
  ByteUses bytes;  // For its first wrong element.
};

// Runs one workload again, to see where its values came from. It borrows the backend.
class TracedRun {
 public:
  // None unless the backend can tell.
  static std::optional<TracedRun> of(const Backend* backend, workload::CaseWorkload made);
  static std::optional<TracedRun> of(const Backend* backend, const Case& read);

  // Of elements of one output. Empty where the run is too long to record.
  std::vector<Provenance> of_elements(std::size_t output, std::span<const Index> elements, int element_bits) const;
  // How the address of this fault's access was computed, and what let it be made.
  std::vector<ReportLine> address_lines(const Fault& fault, std::span<const Case> operands) const;
  // What this element of one output was made from, or who wrote beside it if nothing wrote it.
  Facts facts_of(std::size_t output, Index element, int element_bits, std::span<const Ingredient> ingredients) const;
  // The same, from what of_elements() gave for it first.
  Facts facts_of(std::size_t output, std::span<const Ingredient> ingredients, std::span<const Provenance> traced) const;

 private:
  TracedRun(const workload::Runner& runner, workload::CaseWorkload made) : runner_(runner), made_(std::move(made)) {}

  std::vector<ReportLine> unwritten_lines(std::size_t output, const Provenance& provenance) const;

  const workload::Runner& runner_;
  workload::CaseWorkload made_;
};

// How an address was computed. The operands give names to the entries of tables.
std::vector<ReportLine> address_lines(const Provenance& address, std::span<const Case> operands = {});

// Before the line `likely`.
void add_lines(Diagnosis& diagnosis, std::span<const ReportLine> lines);

// Before any second fault, and before `likely`.
void add_to_first_fault(std::vector<ReportLine>& report, std::span<const ReportLine> lines);

// Without ingredients, it only says what was read.
Facts compare_reads(std::span<const Ingredient> ingredients, const Provenance& provenance);

// Says which stride the kernel used, if one other stride accounts for what it read for each of these cells.
std::string stride_that_fits(const Case& c, std::span<const Coords> cells, std::span<const Provenance> provenances);

}  // namespace tile_verify::diagnosis
