#include <fmt/format.h>
#include <tile_verify/case_file.hpp>

#include "commands.hpp"
#include "jobs.hpp"
#include "probes/exchange.hpp"
#include "support/escape.hpp"
#include "support/filesystem.hpp"
#include "support/text.hpp"

namespace tile_verify::cli {
namespace {

Index write_cases(const GenArguments& arguments, const std::function<std::filesystem::path(Index)>& path_of) {
  if (holds_a_consumer(arguments.file))
    return write_consumer_cases(arguments.file, arguments.seed, arguments.cases, path_of);
  const std::shared_ptr<const CaseSource> source = open_cases(arguments.file);
  const Index count = std::min(arguments.cases, source->count().value_or(arguments.cases));
  for (Index i = 0; i < count; ++i) save_case(source->draw(arguments.seed, i), path_of(i));
  return count;
}

}  // namespace

Exit gen(const GenArguments& arguments) {
  const std::filesystem::path folder = arguments.out;
  const std::string stem =
      arguments.file.empty() ? "generated" : file_name_from(std::filesystem::path(arguments.file).stem().string());
  const Index count = write_cases(arguments, [&](Index i) {
    make_folder(folder);  // Only now, so that a refused file leaves none.
    return folder / fmt::format("{}-seed{}-{:05}.json", stem, arguments.seed, i);
  });
  fmt::print("wrote {} of seed {} to {}\n", count_text(count, "case"), arguments.seed, printable(arguments.out));
  return Exit::Right;
}

}  // namespace tile_verify::cli
