// The commands, each with its arguments. They throw BadInput, or BackendUnavailable and NothingToDraw for no verdict.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "campaign/campaign.hpp"
#include "families/starter.hpp"

namespace tile_verify::cli {

enum class Exit : std::uint8_t { Right = 0, Wrong = 1, BadInput = 2, NoVerdict = 3 };

struct CheckArguments {
  std::vector<std::string> files;
  std::string backend = "auto";
  std::optional<Index> cases;
  std::uint64_t seed = 1;
  std::optional<double> seconds;
  Shard shard;
  int threads = 0;
  bool bulk = false;
  std::string out = "failures";
  std::string junit;
  std::string json;
  std::string allow;
  std::string write_allow;
};

struct RunArguments {
  std::vector<std::string> words;  // The program's name, then its arguments.
  std::string gpu = "sm_80";
  std::optional<std::uint32_t> multiprocessors;
  std::optional<std::uint64_t> step_limit;
  std::optional<int> threads;
  std::string allow;
  std::string write_allow;
  std::string junit;
  std::string json;
};

struct GenArguments {
  std::string file;
  Index cases = 10;
  std::uint64_t seed = 1;
  std::string out;
};

Exit check(const CheckArguments& arguments);
Exit run_program_command(const RunArguments& arguments);
Exit expect(const std::string& file, const std::optional<std::string>& tensor, const std::string& out);
Exit compare(const std::string& file, const std::string& actual);
Exit walk(const std::string& file, bool as_json);
Exit explain(const std::string& file, const std::string& at);
Exit draw(const std::string& file, const std::optional<std::string>& actual, const std::string& out);
Exit gen(const GenArguments& arguments);
// Without a name, lists them.
Exit formats(const StarterOptions& options);
// Without `out`, the file is named after the kernel's.
Exit init(StarterOptions options, const std::optional<std::string>& entry, const std::string& out);

Exit exit_of(RunStatus status);

// Throws BadInput where the two name one file.
void refuse_to_overwrite(const std::string& input, const std::string& out);
// The same for every file that a workload reads.
void refuse_to_overwrite_parts(const workload::Workload& workload, const std::string& out);

// For what holds a whole output.
auto within_memory(const std::string& file, Index cells, const auto& work) try {
  return work();
} catch (const std::bad_alloc&) {
  throw OutOfMemory(file, cells);
}

// One line on standard error, or several for a compiler's message.
void print_error(const std::exception& error);

}  // namespace tile_verify::cli
