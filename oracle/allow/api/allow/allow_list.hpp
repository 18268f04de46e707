// The faults that a user has allowed: read, matched, counted and recorded. docs/ci.md describes the file.
#pragma once

#include <tile_verify/result.hpp>

#include "support/atomic_file.hpp"

namespace tile_verify {

// Throws BadInput.
std::vector<Allowance> load_allowances(const std::filesystem::path& file);

struct AllowanceUse {
  Allowance entry;
  Index faults = 0;
};

// Counts the faults that each entry covers.
class AllowList {
 public:
  AllowList() = default;
  explicit AllowList(std::span<const Allowance> entries);

  // Whether the fault is allowed. It counts towards every entry that covers it.
  bool admit(const Fault& fault);
  // Takes over another list's counts, and those of its entries that are new.
  void merge(const AllowList& other);
  const std::vector<AllowanceUse>& uses() const { return uses_; }

 private:
  AllowanceUse& use_of(const Allowance& entry);

  std::vector<AllowanceUse> uses_;
};

// Adds a run's faults to a file of allowances, whose entries and reasons stay. Throws BadInput.
class AllowRecorder {
 public:
  // Refuses at once a file that cannot be written, or that holds something else.
  explicit AllowRecorder(const std::filesystem::path& file);

  // Copies the entries of another list that covered a fault, so that the file is enough by itself.
  void keep(std::span<const AllowanceUse> uses);
  void record(const Fault& fault);
  // Writes the file whole. Returns a sentence that says what it now holds.
  std::string commit();

 private:
  std::string name_;
  std::vector<Allowance> kept_;
  std::vector<Allowance> recorded_;
  AtomicFile file_;
};

}  // namespace tile_verify
