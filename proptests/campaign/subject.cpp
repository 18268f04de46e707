#include "campaign/subject.hpp"

#include "case/outputs.hpp"
#include "files/npy.hpp"
#include "support/escape.hpp"
#include "support/text.hpp"

namespace tile_verify {

OutOfMemory::OutOfMemory(std::string_view which, Index cells)
    : message_("there is not enough memory for " + std::string(which) + ", of " + count_text(cells, "cell")) {}

std::string memory_complaint(const std::bad_alloc& error) {
  return dynamic_cast<const OutOfMemory*>(&error) != nullptr ? error.what() : "there is not enough memory";
}

std::optional<Observed> same_failure_of(const Specimen& specimen, const Failure& failure, const Runner& runner) {
  Outcome outcome = std::move(runner.run(std::array{&specimen}).at(0));
  auto* seen = std::get_if<Observed>(&outcome);
  if (seen == nullptr || specimen.judge(*seen).failure != failure) return std::nullopt;
  return std::move(*seen);
}

std::filesystem::path file_beside(const std::filesystem::path& npy, std::string_view output) {
  return npy.parent_path() / (npy.stem().string() + "." + file_name_from(output) + ".npy");
}

Observed read_outputs_npy(const std::filesystem::path& npy, const Case& c) {
  Observed observed;
  for_each_output(c, [&](const Case& single) {
    const StoredBytes stored =
        read_output_npy(observed.pieces.empty() ? npy : file_beside(npy, single.output.name), single);
    observed.pieces.push_back({{0, Bytes(stored.bytes.begin(), stored.bytes.end())}});
  });
  if (observed.pieces.size() > 1) return observed;
  return {.output = std::move(observed.pieces[0][0].bytes)};
}

}  // namespace tile_verify
