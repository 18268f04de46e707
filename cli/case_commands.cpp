// The commands that take one case and run no kernel.
#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>

#include "campaign/campaign.hpp"
#include "campaign/sources.hpp"
#include "commands.hpp"
#include "files/npy.hpp"
#include "jobs.hpp"
#include "numbers.hpp"
#include "outputs.hpp"
#include "subjects/open.hpp"
#include "support/atomic_file.hpp"
#include "terminal.hpp"

namespace tile_verify::cli {
namespace {

// In chunks, so that the output need not fit in memory.
void expect_tensor(const std::string& file, const std::string& name, const std::string& out) {
  const auto model = std::make_shared<const ModelFile>(part_with_tensor(file, name));
  const ModelTensor& tensor = model->tensor_named(name);
  if (!tensor.known())
    throw BadInput(fmt::format("{}: tensor '{}' has type {}, which is not known", file, name, tensor.type));
  const TensorChunks chunks(model, tensor);
  AtomicFile npy(out);
  npy.append(npy_header("<f4", tensor.shape));
  for (Index chunk = 0; chunk < chunks.count(); ++chunk) {
    npy.append(expected_output(chunks.draw(0, chunk)));
    chunks.release(chunk);
  }
  npy.commit();
}

Coords parse_cell(const Space& space, std::string_view text) {
  const auto count = static_cast<std::size_t>(std::ranges::count(text, ',') + 1);
  if (count != space.rank())
    throw BadInput(fmt::format("--at: '{}' has {} coordinates, and the space has {} axes", text, count, space.rank()));
  Coords cell;
  for (AxisId axis : space.ids()) {
    std::string_view number = text.substr(0, text.find(','));
    text.remove_prefix(std::min(text.size(), number.size() + 1));
    // A report's own spelling, "b=0, s=2", can be pasted.
    while (number.starts_with(' ')) number.remove_prefix(1);
    if (number.starts_with(space[axis].name + "=")) number.remove_prefix(space[axis].name.size() + 1);
    cell[axis] = parse_number<Index>("--at, along " + space[axis].name, number, 0, space[axis].extent - 1);
  }
  return cell;
}

}  // namespace

void refuse_to_overwrite(const std::string& input, const std::string& out) {
  std::error_code missing;
  if (std::filesystem::equivalent(input, out, missing))
    throw BadInput(fmt::format("{} is an input, and would be overwritten", out));
}

void refuse_to_overwrite_parts(const workload::Workload& workload, const std::string& out) {
  for (const workload::Memory& memory : workload.buffers) {
    const auto* stored = std::get_if<StoredBytes>(&memory.contents.source);
    if (stored != nullptr && stored->file) refuse_to_overwrite(stored->file->path, out);
  }
  for (const workload::Launch& launch : workload.launches)
    refuse_to_overwrite(std::get<workload::KernelFile>(launch.code).path, out);
}

Exit expect(const std::string& file, const std::optional<std::string>& tensor, const std::string& out) {
  refuse_to_overwrite(file, out);
  if (is_model_file(file)) {
    if (!tensor) throw BadInput(fmt::format("{}: a model needs --tensor NAME", file));
    expect_tensor(file, *tensor, out);
    return Exit::Right;
  }
  const std::shared_ptr<const Specimen> specimen = open_one(file);
  if (tensor) throw BadInput(fmt::format("{}: --tensor is for a model, and this is a case", file));
  within_memory(file, specimen->size(), [&] {
    const auto [workload, outputs] = specimen->workload();
    refuse_to_overwrite_parts(workload, out);
    for (BufferId further : std::span(outputs).subspan(1)) {
      if (is_stream(out)) throw BadInput(file + ": it has several outputs, which need files and not a stream");
      const std::string& name = workload.buffers[static_cast<std::size_t>(further)].contents.name;
      refuse_to_overwrite_parts(workload, output_path(file_beside(out, name), Writes::Array));
    }
    specimen->write_expected(out);
  });
  return Exit::Right;
}

Exit compare(const std::string& file, const std::string& actual) {
  const std::shared_ptr<const Specimen> specimen = open_one(file);
  RunReport run =
      within_memory(file, specimen->size(), [&] { return comparison_of(*specimen, specimen->read_result(actual)); });
  run.name = actual;
  print_results(run_text(run));
  return run.failure ? Exit::Wrong : run.status() == RunStatus::Passed ? Exit::Right : Exit::NoVerdict;
}

Exit explain(const std::string& file, const std::string& at) {
  const Case c = open_case(file);
  fmt::print("{}", lines_text(tile_verify::explain(c, parse_cell(c.space, at))));
  return Exit::Right;
}

}  // namespace tile_verify::cli
