#include "json_parser.hpp"

#include "support/spelling.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

namespace tile_verify {
namespace {

constexpr std::size_t kMaxNesting = 64;

// Counts the lines that the parser has passed, which its events do not tell.
struct LineCountingIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char* at = nullptr;
  int* line = nullptr;

  reference operator*() const { return *at; }
  LineCountingIterator& operator++() {
    if (*at++ == '\n') ++*line;
    return *this;
  }
  bool operator==(const LineCountingIterator& other) const { return at == other.at; }
};

void refuse_repeated_keys(const std::vector<JsonMember>& members) {
  std::vector<const JsonMember*> sorted;
  sorted.reserve(members.size());
  for (const JsonMember& member : members) sorted.push_back(&member);
  std::ranges::sort(sorted, {}, [](const JsonMember* member) { return std::tie(member->key, member->line); });
  const auto first = std::ranges::adjacent_find(sorted, {}, &JsonMember::key);
  if (first == sorted.end()) return;
  throw Refused(Refusal::Malformed, fmt::format("line {}", first[1]->line),
                fmt::format("the key {} is already given on line {}", excerpt(first[0]->key), first[0]->line));
}

// What the parser met at this byte, with advice for the commonest slips.
std::string cause_of(std::string_view what, std::string_view text, std::size_t at) {
  const std::size_t last = text.substr(0, at).find_last_not_of(" \t\r\n");
  if (at < text.size() && (text[at] == '}' || text[at] == ']') && last != std::string_view::npos && text[last] == ',')
    return "no comma may follow the last item";
  if (what.find("invalid literal") != std::string_view::npos) {
    const std::size_t start = text.substr(0, at).find_last_of(" \t\n[{:,") + 1;
    return fmt::format("unexpected {}; words and expressions go in double quotes, and comments start with //",
                       excerpt(text.substr(start, text.find_first_of(" \t\r\n]}:,", at) - start)));
  }
  // The library's own sentence, without its error number, its position and its copy of the text.
  if (const auto dash = what.find(" - "); dash != std::string_view::npos) what.remove_prefix(dash + 3);
  if (what.starts_with("[json")) what.remove_prefix(what.find("] ") + 2);
  return std::string(what.substr(0, std::min<std::size_t>(what.find("; last read"), 200)));
}

// Receives the parser's events.
class TreeBuilder {
 public:
  explicit TreeBuilder(std::string_view text) : text_(text) {}

  Json build() {
    const LineCountingIterator first{std::to_address(text_.begin()), &line_};
    const LineCountingIterator last{std::to_address(text_.end()), &line_};
    nlohmann::json::sax_parse(first, last, this, nlohmann::json::input_format_t::json, /*strict=*/true,
                              /*ignore_comments=*/true);
    return std::move(root_);
  }

  bool null() { return add({}); }
  bool boolean(bool value) { return add({value}); }
  bool number_integer(Index value) { return add({value}); }
  bool number_unsigned(std::uint64_t value) {
    return std::in_range<Index>(value) ? add({static_cast<Index>(value)}) : add({value});
  }
  bool number_float(double value, const std::string&) { return add({value}); }
  bool string(std::string& value) { return add({std::make_unique<std::string>(std::move(value))}); }
  bool binary(nlohmann::json::binary_t&) { return false; }
  bool start_array(std::size_t) { return open({std::make_unique<std::vector<Json>>()}); }
  bool start_object(std::size_t) { return open({std::make_unique<std::vector<JsonMember>>()}); }
  bool end_array() { return close(); }
  bool end_object() {
    refuse_repeated_keys(members());
    return close();
  }
  bool key(std::string& name) {
    members().push_back({std::move(name), {}, line_});
    return true;
  }

  bool parse_error(std::size_t position, const std::string&, const std::exception& error) {
    const std::string_view read = text_.substr(0, position > 0 ? position - 1 : 0);
    throw Refused(Refusal::Malformed,
                  fmt::format("line {}, column {}", std::ranges::count(read, '\n') + 1, read.size() - read.rfind('\n')),
                  "not JSON: " + cause_of(error.what(), text_, read.size()));
  }

 private:
  std::vector<JsonMember>& members() { return *std::get<Json::Object>(open_.back().value); }

  bool add(Json value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (auto* array = std::get_if<Json::Array>(&open_.back().value)) {
      (*array)->push_back(std::move(value));
    } else {
      members().back().value = std::move(value);
    }
    return true;
  }

  bool open(Json container) {
    if (open_.size() == kMaxNesting)
      throw Refused(Refusal::TooLarge, fmt::format("line {}", line_),
                    fmt::format("brackets are nested more than {} deep", kMaxNesting));
    open_.push_back(std::move(container));
    return true;
  }

  bool close() {
    Json finished = std::move(open_.back());
    open_.pop_back();
    return add(std::move(finished));
  }

  std::string_view text_;
  int line_ = 1;
  std::vector<Json> open_;
  Json root_;
};

}  // namespace

Json parse_json(std::string_view text) {
  // The parser would take a NUL for the end of the text.
  if (const auto nul = text.find('\0'); nul != std::string_view::npos)
    throw Refused(Refusal::Malformed, fmt::format("byte {}", nul),
                  "not JSON: a NUL byte, as in a binary file or UTF-16 text; save it as UTF-8");
  return TreeBuilder(text).build();
}

}  // namespace tile_verify
