// A consumer's cases and outputs as files, for a kernel that runs elsewhere. All throw BadInput.
#pragma once

#include <tile_verify/consumer.hpp>

#include "report/report.hpp"

namespace tile_verify {

// Writes up to `count` of the cases that a check would draw, each with its buffers beside it. Returns how many.
Index write_consumer_cases(const std::filesystem::path& file, std::uint64_t seed, Index count,
                           const std::function<std::filesystem::path(Index)>& path_of);

// These take a file that is one case. The second writes its reference, rounded to the output's type.
ConsumerCase load_consumer_case(const std::filesystem::path& file);
void write_consumer_output(const std::filesystem::path& file, const std::filesystem::path& npy);
RunReport compare_consumer_output(const std::filesystem::path& file, const std::filesystem::path& npy);

}  // namespace tile_verify
