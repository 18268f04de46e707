#include "jobs.hpp"

#include <tile_verify/refusal.hpp>

#include <algorithm>
#include "campaign/default_cases.hpp"
#include "campaign/reads.hpp"
#include "campaign/sources.hpp"
#include "commands.hpp"
#include "files/type_warnings.hpp"
#include "subjects/open.hpp"

namespace tile_verify::cli {
namespace {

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
                      .subject = std::make_shared<Reads>(std::make_shared<TensorChunks>(model, tensor))});
    }
  }
  return jobs;
}

void warn_of_types(const std::string& file, const std::vector<Case>& reads) {
  std::vector<std::string> said;
  for (const Case& read : reads) {
    for (const std::string& warning : type_warnings(read)) {
      if (std::ranges::count(said, warning) > 0) continue;
      print_error(std::runtime_error(file + ": warning: " + said.emplace_back(warning)));
    }
  }
}

}  // namespace

std::string not_a_model(const std::string& file) {
  if (is_model_file(file)) throw BadInput(file + ": this is a model, which only `check` and `expect` take");
  return file;
}

std::shared_ptr<const Specimen> open_one(const std::string& file) {
  std::shared_ptr<const Specimen> specimen = open_specimen(not_a_model(file));
  warn_of_types(file, specimen->inputs());
  return specimen;
}

Case open_case(const std::string& file) {
  Case c = open_read(not_a_model(file));
  warn_of_types(file, {c});
  return c;
}

Job generated_job(bool bulk) {
  return {.name = "generated",
          .stem = "generated",
          .subject = std::make_shared<Reads>(std::make_shared<GeneratedCases>(bulk ? bulk_case : default_case))};
}

std::vector<Job> jobs_of(const std::string& file, std::vector<UnknownTensor>& unknown) {
  if (file.empty()) throw BadInput("a file's name is empty");
  if (is_model_file(file)) return model_jobs(file, unknown);
  std::error_code missing;
  if (std::filesystem::is_other(file, missing))
    throw BadInput(file + ": a failure is replayed from its file, so this must be a regular file and not a pipe");
  std::shared_ptr<const Subject> subject = open_subject(file);
  if (subject->kernel_kind() == KernelKind::None) {
    throw Refused(Refusal::Malformed, "",
                  R"(the key "kernel" is missing; a kernel that runs elsewhere is checked with `gen` and `compare`)",
                  file);
  }
  warn_of_types(file, subject->draw(1, 0)->inputs());
  return {{.name = file, .file = file, .stem = std::filesystem::path(file).stem(), .subject = std::move(subject)}};
}

}  // namespace tile_verify::cli
