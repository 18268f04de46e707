// The files on which nvcc's output depends.
#pragma once

#include "compile/cache.hpp"

namespace tile_verify::compile {

// Of an options file, or of a variable that holds options.
std::vector<std::string> words_in(const std::string& text);

// Those that its -MD lists. nvcc ran in `folder`.
Paths inputs_in(std::string_view rule, const std::filesystem::path& folder);

// Those that hold more options, for nvcc or for the preprocessor, at any depth. -MD leaves them out.
Paths options_files_in(const std::vector<std::string>& words, const std::filesystem::path& folder);

// Where the options say to look for headers.
Paths include_folders_in(const std::vector<std::string>& words, const std::filesystem::path& folder);

}  // namespace tile_verify::compile
