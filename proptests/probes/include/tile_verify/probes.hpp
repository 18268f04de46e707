// Holds an attention or matmul kernel to its reference over many shapes, with inputs that make a dropped token or a
// wrong scale stand out. docs/consumers.md describes the file that gives the shapes.
#pragma once

#include <tile_verify/consumer.hpp>
#include <tile_verify/verdict.hpp>

#include <filesystem>
#include <functional>
#include <map>

namespace tile_verify {

// One case of a consumer's file, for a launch to take its arguments from. An unknown name throws BadInput.
class Probe {
 public:
  using Variables = std::map<std::string, Index, std::less<>>;
  Probe(ConsumerCase made, Variables variables) : case_(std::move(made)), variables_(std::move(variables)) {}

  const ConsumerCase& consumer_case() const { return case_; }
  const Variables& variables() const { return variables_; }  // Those whose value is one integer.
  Index operator[](std::string_view variable) const;

  // A copy of a buffer, as values of T.
  template <class T = std::uint8_t>
  std::vector<T> buffer(std::string_view name) const {
    const Buffer& found = buffer_named(name);
    std::vector<T> values(static_cast<std::size_t>(found.size()) / sizeof(T));
    found.read(0, {reinterpret_cast<std::uint8_t*>(values.data()), values.size() * sizeof(T)});
    return values;
  }

 private:
  const Buffer& buffer_named(std::string_view name) const;

  ConsumerCase case_;
  Variables variables_;
};

// Runs your kernel, into `run.output`, which has the right size and is filled with kUnwrittenByte.
// With a log-sum-exp, the two are `run.pieces[0][0].bytes` and `run.pieces[1][0].bytes`.
// It may add `run.faults`, such as those of launch_ptx(). What it throws leaves the check.
using ProbeLaunch = std::function<void(const Probe& probe, Observed& run)>;

struct ProbeOptions {
  Index cases = 300;
  std::uint64_t seed = 1;
  int threads = 1;                 // More only if the launch may run on several at once.
  std::filesystem::path failures;  // A folder for the shrunk failure, as a file that replays. Empty: it is not saved.
};

// Both throw BadInput for a description that is refused. The verdict's `failing` stays empty.
Verdict check_consumer(const std::filesystem::path& file, const ProbeLaunch& launch, const ProbeOptions& options = {});
Verdict check_consumer_text(std::string_view text, const ProbeLaunch& launch, const ProbeOptions& options = {});

}  // namespace tile_verify
