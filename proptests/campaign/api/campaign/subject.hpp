// One kind of thing to check: a read, a consumer, a quantizer. A campaign and the command line know no more of it than
// this.
#pragma once

#include <tile_verify/oracle.hpp>

#include <memory>

#include "diagnose/facts.hpp"
#include "report/report.hpp"
#include "workload/user_workload.hpp"

namespace tile_verify {

struct Judgement {
  std::optional<Failure> failure;
  Index cells = 0;  // Those that a wrong value would have failed.
  std::vector<std::string> notes;
};

// Beside: buffer "q" of "case.json" is "case.q.npy", an array of bytes, for another program to load.
enum class Buffers : std::uint8_t { Inside, Beside };

// One case of a subject. All that touch a file throw BadInput.
class Specimen {
 public:
  virtual ~Specimen() = default;

  // Null unless it is a read, which a backend takes whole, since the built-in kernels are lowered from it.
  virtual const Case* as_read() const { return nullptr; }
  virtual workload::CaseWorkload workload() const = 0;
  virtual const Contract& contract() const = 0;
  virtual Index size() const = 0;  // In cells, as shrinking counts them.
  // What a report calls those, where they are not the cells that are judged.
  virtual std::string_view size_unit() const { return "cell"; }
  // Each tensor that it reads, as a case of its own.
  virtual std::vector<Case> inputs() const = 0;

  virtual Judgement judge(const Observed& observed) const = 0;
  // Of a right run, so that two builds or two machines can show that they agree.
  virtual std::uint64_t digest(Index index, const Observed& observed) const = 0;
  // Of a wrong one.
  virtual Diagnosis explain(const Observed& observed) const = 0;
  // The same, with what this backend shows when it runs the specimen again.
  virtual diagnosis::Explanation explain_on(const Backend& backend, const Observed& observed) const = 0;

  // As a file that replays, written whole or not at all.
  virtual void save(const std::filesystem::path& file, Buffers place) const = 0;
  // The outputs as .npy files: the first under this name, and any other beside it.
  virtual void write_expected(const std::filesystem::path& npy) const = 0;
  virtual Observed read_result(const std::filesystem::path& npy) const = 0;
};

// Says which case it was, and how large.
class OutOfMemory : public std::bad_alloc {
 public:
  OutOfMemory(std::string_view which, Index cells);
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  std::string message_;
};

// That sentence, or one without a case.
std::string memory_complaint(const std::bad_alloc& error);

// Runs specimens, from any number of threads at once.
class Runner {
 public:
  virtual ~Runner() = default;
  virtual std::string_view name() const = 0;
  virtual std::size_t batch_size() const { return 1; }
  // One outcome for each.
  virtual std::vector<Outcome> run(std::span<const Specimen* const> specimens) const = 0;
  // Null where the kernel is the caller's own code.
  virtual const Backend* backend() const { return nullptr; }
};

using Interrupted = std::function<bool()>;

// A specimen that was drawn, and how it failed.
struct Failed {
  std::uint64_t seed = 0;
  Index index = 0;
  std::shared_ptr<const Specimen> specimen;
  Observed observed;
  Failure failure;
};

enum class KernelKind : std::uint8_t { BuiltIn, Own, None };

// Called from many threads at once. Specimen i depends on the seed and i alone.
class Subject {
 public:
  virtual ~Subject() = default;

  // None where there is no end to the specimens.
  virtual std::optional<Index> count() const = 0;
  // Its one specimen is a file that replays as it is.
  virtual bool is_case_file() const { return count() == 1; }
  virtual KernelKind kernel_kind() const = 0;
  virtual std::shared_ptr<const Specimen> draw(std::uint64_t seed, Index index) const = 0;
  // A specimen has been judged, and the memory under it may go.
  virtual void release(Index /*index*/) const {}
  // Shrinks and explains. Once interrupted, it reports the smallest failure found so far.
  virtual FailureReport examine(const Failed& failed, const Runner& runner, const Interrupted& interrupted) const = 0;
};

// What a specimen did, if it fails in this way too.
std::optional<Observed> same_failure_of(const Specimen& specimen, const Failure& failure, const Runner& runner);

// Where the output of this name lies beside the first: "out.npy" and "scales" give "out.scales.npy".
std::filesystem::path file_beside(const std::filesystem::path& npy, std::string_view output);
Observed read_outputs_npy(const std::filesystem::path& npy, const Case& c);

}  // namespace tile_verify
