#include "nvcc_inputs.hpp"

#include "support/filesystem.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <iomanip>
#include <ranges>
#include <sstream>

namespace tile_verify::compile {
namespace {

// The values of an option in each of its forms: "NAME a,b", "NAME=a,b" and "NAMEa".
std::vector<std::string> values_of_option(const std::vector<std::string>& words, std::string_view name) {
  std::vector<std::string> values;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!words[i].starts_with(name)) continue;
    std::string list = words[i] == name && i + 1 < words.size() ? words[i + 1] : words[i].substr(name.size());
    if (list.starts_with('=')) list.erase(0, 1);
    std::erase(list, '"');
    for (const auto value : std::views::split(list, ',')) values.emplace_back(value.begin(), value.end());
  }
  return values;
}

void add_options_files(const std::vector<std::string>& words, const std::filesystem::path& folder, Paths& files) {
  std::vector<std::string> names = values_of_option(words, "--options-file");
  std::ranges::copy(values_of_option(words, "-optf"), std::back_inserter(names));
  for (const char* option : {"-Xcompiler", "--compiler-options"}) {
    for (const std::string& value : values_of_option(words, option)) {
      if (value.starts_with('@')) names.push_back(value.substr(1));
    }
  }
  for (const std::string& name : names) {
    if (std::ranges::count(files, folder / name) > 0) continue;
    files.push_back(folder / name);
    add_options_files(words_in(contents_of(folder / name).value_or("")), folder, files);
  }
}

}  // namespace

std::vector<std::string> words_in(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> words;
  for (std::string word; stream >> std::quoted(word);) words.push_back(word);
  return words;
}

// nvcc writes one file a line, as "    name \", with the rule's target before the first.
Paths inputs_in(std::string_view rule, const std::filesystem::path& folder) {
  Paths inputs;
  for (const auto line : std::views::split(rule.substr(rule.find(':') + 1), '\n')) {
    std::string name(line.begin(), line.end());
    if (name.ends_with(" \\")) name.resize(name.size() - 2);
    name.erase(0, name.find_first_not_of(' '));
    if (!name.empty()) inputs.push_back(folder / replace_all(name, "\\ ", " "));
  }
  return inputs;
}

Paths options_files_in(const std::vector<std::string>& words, const std::filesystem::path& folder) {
  Paths files;
  add_options_files(words, folder, files);
  return files;
}

Paths include_folders_in(const std::vector<std::string>& words, const std::filesystem::path& folder) {
  Paths folders;
  for (const char* option : {"-I", "--include-path", "-isystem", "--system-include"}) {
    for (const std::string& name : values_of_option(words, option)) folders.push_back(folder / name);
  }
  return folders;
}

}  // namespace tile_verify::compile
