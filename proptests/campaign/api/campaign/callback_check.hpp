// Checks a file's subject on the caller's own code, for a test in C++.
#pragma once

#include <fmt/format.h>

#include "campaign/campaign.hpp"
#include "campaign/saved_failure.hpp"
#include "files/json.hpp"

namespace tile_verify {

// `kind` is such as "consumer", whose entry point is check_consumer.
template <class SubjectKind>
Verdict check_by_callback(std::string_view kind, Document document, const Runner& runner, const auto& options) {
  const std::string name(document.name().empty() ? kind : document.name());
  RunReport run = run_campaign(SubjectKind(std::move(document)), runner,
                               {.seed = options.seed, .cases = options.cases, .threads = options.threads});
  run.name = name;
  if (run.failure && run.failure->save && !options.failures.empty()) {
    save_failure(run, {.folder = options.failures, .stem = std::filesystem::path(name).stem()});
    run.failure->replay = fmt::format("check_{}(\"{}\", launch)", kind, run.failure->file);
  }
  return verdict_of(run);
}

}  // namespace tile_verify
