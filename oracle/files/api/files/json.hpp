// JSON with comments, as a tree that keeps its keys' order and lines. Read it through Node.
#pragma once

#include <tile_verify/refusal.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tile_verify {

struct JsonMember;

// Two words, since a case file may list millions of numbers.
struct Json {
  using Text = std::unique_ptr<std::string>;
  using Array = std::unique_ptr<std::vector<Json>>;
  using Object = std::unique_ptr<std::vector<JsonMember>>;
  // Only a number past the largest Index is held as unsigned.
  std::variant<std::monostate, bool, Index, std::uint64_t, double, Text, Array, Object> value;
};

struct JsonMember {
  std::string key;
  Json value;
  int line = 0;
};

class Document {
 public:
  // Refuses what is not JSON, a repeated key, deep nesting and a file past the limit.
  static Document load(const std::filesystem::path& file);
  static Document parse(std::string_view text, const std::filesystem::path& folder, std::string name = {});

  const Json& root() const { return *root_; }
  const std::string& name() const { return name_; }
  const std::filesystem::path& folder() const { return folder_; }

  // Such as "operand.dims[2]".
  std::string place_of(const Json& value) const;
  // The same refusal, with this file's name and the line of its place.
  Refused locate(const Refused& refused) const;

 private:
  std::unique_ptr<Json> root_;
  std::filesystem::path folder_;
  std::string name_;
};

}  // namespace tile_verify
