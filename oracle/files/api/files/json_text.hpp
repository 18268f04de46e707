// JSON for people to read: each value on one line where it fits, and broken up where it does not.
#pragma once

#include <tile_verify/space.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace tile_verify {

class JsonText {
 public:
  JsonText(Index number) : atom_(std::to_string(number)) {}
  static JsonText literal(std::string text);  // A number, true, false or null.
  static JsonText string(std::string_view text);
  static JsonText list(std::vector<JsonText> items = {});
  static JsonText object();

  JsonText& add(JsonText item);
  JsonText& add(std::string_view key, JsonText value);
  bool empty() const { return items_.empty(); }

  // With each of the outermost members on a line of its own.
  std::string text() const;

 private:
  JsonText() = default;
  bool fits(std::ptrdiff_t& room) const;
  void write_flat(std::string& out) const;
  void write(std::string& out, std::size_t indent) const;
  void write_broken(std::string& out, std::size_t indent) const;

  std::string key_;   // With its quotes and colon, in an object.
  std::string atom_;  // Or the two brackets of a list or an object.
  bool nested_ = false;
  std::vector<JsonText> items_;
};

}  // namespace tile_verify
