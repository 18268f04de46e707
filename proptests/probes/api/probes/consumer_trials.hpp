// Trials that run a consumer's probes, and hold them to their references.
#pragma once

#include <memory>

#include "campaign/campaign.hpp"

namespace tile_verify {

// Whether it is JSON with "attention" or "matmul" at its root. Throws BadInput for a file that is not JSON.
bool is_consumer_file(const std::filesystem::path& file);

// The backend must outlive the trials. Throws Refused, also for a file that names no kernel, and NothingToDraw.
std::unique_ptr<Trials> open_consumer(const std::filesystem::path& file, const Backend& backend);

}  // namespace tile_verify
