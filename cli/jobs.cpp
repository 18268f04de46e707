#include "jobs.hpp"

#include <tile_verify/case_file.hpp>
#include <tile_verify/generate.hpp>

#include "campaign/case_trials.hpp"
#include "campaign/default_cases.hpp"
#include "campaign/sources.hpp"
#include "families/family.hpp"
#include "probes/consumer_trials.hpp"

namespace tile_verify::cli {
namespace {

auto trials_of(std::shared_ptr<const CaseSource> source) {
  return
      [source = std::move(source)](const Backend& backend) { return std::make_unique<CaseTrials>(*source, backend); };
}

std::vector<Job> model_jobs(const std::string& file, std::vector<UnknownTensor>& unknown) {
  const auto model = std::make_shared<const ModelFile>(file);
  std::vector<Job> jobs;
  for (const ModelTensor& tensor : model->tensors()) {
    const std::string name = file + ":" + tensor.name;
    if (!tensor.known()) {
      unknown.push_back({name, std::string(tensor.type)});
    } else if (tensor.rows > 0) {
      jobs.push_back({.name = name,
                      .file = file,
                      .stem = tensor.name,
                      .trials_on = trials_of(std::make_shared<TensorChunks>(model, tensor))});
    }
  }
  return jobs;
}

Job consumer_job(const std::string& file) {
  return {.name = file,
          .file = file,
          .stem = std::filesystem::path(file).stem(),
          .own_kernel = true,
          .trials_on = [file](const Backend& backend) { return open_consumer(file, backend); }};
}

}  // namespace

bool holds_a_consumer(const std::string& file) {
  if (is_model_file(file)) throw BadInput(file + ": this is a model, which only `check` and `expect` take");
  // Looking into a pipe would leave nothing of it.
  std::error_code missing;
  return std::filesystem::is_regular_file(file, missing) && is_consumer_file(file);
}

Case open_case(const std::string& file) {
  if (holds_a_consumer(file)) throw BadInput(file + ": this is a consumer, and this command needs a case");
  return load_case(file);
}

std::shared_ptr<const CaseSource> open_cases(const std::string& file) {
  if (file.empty()) return std::make_shared<GeneratedCases>(default_case);
  std::error_code missing;
  if (std::filesystem::is_other(file, missing))
    throw BadInput(file + ": this command reads a file more than once, so it needs a regular file and not a pipe");
  if (std::shared_ptr<const CaseSource> family = open_family(file)) return family;
  return std::make_shared<CaseFile>(load_case(file));
}

Job generated_job() { return {.name = "generated", .stem = "generated", .trials_on = trials_of(open_cases(""))}; }

std::vector<Job> jobs_of(const std::string& file, std::vector<UnknownTensor>& unknown) {
  if (file.empty()) throw BadInput("a file's name is empty");
  if (is_model_file(file)) return model_jobs(file, unknown);
  if (holds_a_consumer(file)) return {consumer_job(file)};
  const std::shared_ptr<const CaseSource> source = open_cases(file);
  return {{.name = file,
           .file = file,
           .stem = std::filesystem::path(file).stem(),
           .own_kernel = source->draw(1, 0).kernel.has_value(),
           .trials_on = trials_of(source)}};
}

}  // namespace tile_verify::cli
