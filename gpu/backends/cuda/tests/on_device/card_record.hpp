// What one card gave for the instruction tests, in a file small enough to keep, so that CI can hold the simulator to
// it.
#pragma once

#include <filesystem>

#include "snippets/snippet.hpp"

namespace tile_verify::cuda {

using Words = std::vector<std::uint64_t>;

// Those that such a card can run.
ptx::snippets::Snippets snippets_for(int architecture);
Words simulated_results(const ptx::snippets::Snippet& snippet);

std::string record_header(int architecture, std::string_view card);
std::string record_line(const ptx::snippets::Snippet& snippet, const Words& results);

// Prints each test in which the simulator differs. False then, and where no line names a test of today.
bool simulator_matches(const std::filesystem::path& record);

}  // namespace tile_verify::cuda
