// What a FILE argument asks to have checked.
#pragma once

#include <memory>

#include "campaign/subject.hpp"

namespace tile_verify::cli {

struct Job {
  std::string name;
  std::string file;  // Empty for generated cases.
  std::string stem;  // Of a saved failure's name.
  std::shared_ptr<const Subject> subject;
};

Job generated_job(bool bulk = false);

// One job, or one for each tensor of a model whose type is known; the others are added to `unknown`.
std::vector<Job> jobs_of(const std::string& file, std::vector<UnknownTensor>& unknown);

// Throws BadInput for a model, which a command that takes one has already dealt with.
std::string not_a_model(const std::string& file);

// For a command that takes one case of any subject. These two, and jobs_of, warn of a type that is misread.
std::shared_ptr<const Specimen> open_one(const std::string& file);

// For a command that takes one read.
Case open_case(const std::string& file);

}  // namespace tile_verify::cli
