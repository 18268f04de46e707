#include <fmt/format.h>

#include "commands.hpp"
#include "jobs.hpp"
#include "subjects/open.hpp"
#include "support/escape.hpp"
#include "support/filesystem.hpp"
#include "support/text.hpp"

namespace tile_verify::cli {

Exit gen(const GenArguments& arguments) {
  const std::filesystem::path folder = arguments.out;
  const std::string stem =
      arguments.file.empty() ? "generated" : file_name_from(std::filesystem::path(arguments.file).stem().string());
  const std::shared_ptr<const Subject> subject =
      arguments.file.empty() ? generated_job().subject : open_subject(not_a_model(arguments.file));
  const Index count = std::min(arguments.cases, subject->count().value_or(arguments.cases));
  for (Index i = 0; i < count; ++i) {
    const std::shared_ptr<const Specimen> specimen = subject->draw(arguments.seed, i);
    make_folder(folder);  // Only now, so that a refused file leaves none.
    specimen->save(folder / fmt::format("{}-seed{}-{:05}.json", stem, arguments.seed, i), Buffers::Beside);
  }
  fmt::print("wrote {} of seed {} to {}\n", count_text(count, "case"), arguments.seed, printable(arguments.out));
  return Exit::Right;
}

}  // namespace tile_verify::cli
