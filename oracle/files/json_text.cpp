#include "files/json_text.hpp"

#include "support/spelling.hpp"

#include <algorithm>

namespace tile_verify {
namespace {

constexpr std::ptrdiff_t kLineWidth = 119;  // Before a comma.

std::ptrdiff_t room_on_last_line(const std::string& out) {
  return kLineWidth - static_cast<std::ptrdiff_t>(out.size() - (out.rfind('\n') + 1));
}

}  // namespace

JsonText JsonText::literal(std::string text) {
  JsonText json;
  json.atom_ = std::move(text);
  return json;
}

JsonText JsonText::string(std::string_view text) { return literal(in_quotes(text)); }

JsonText JsonText::list(std::vector<JsonText> items) {
  JsonText json = literal("[]");
  json.nested_ = true;
  json.items_ = std::move(items);
  return json;
}

JsonText JsonText::object() {
  JsonText json = literal("{}");
  json.nested_ = true;
  return json;
}

JsonText& JsonText::add(JsonText item) {
  items_.push_back(std::move(item));
  return *this;
}

JsonText& JsonText::add(std::string_view key, JsonText value) {
  value.key_ = in_quotes(key) + ": ";
  return add(std::move(value));
}

bool JsonText::fits(std::ptrdiff_t& room) const {
  room -= std::ssize(key_) + std::ssize(atom_) + 2 * std::max<std::ptrdiff_t>(std::ssize(items_) - 1, 0);
  return room >= 0 && std::ranges::all_of(items_, [&](const JsonText& item) { return item.fits(room); });
}

void JsonText::write_flat(std::string& out) const {
  out += key_;
  if (!nested_) {
    out += atom_;
    return;
  }
  out += atom_.front();
  for (const JsonText& item : items_) {
    if (&item != items_.data()) out += ", ";
    item.write_flat(out);
  }
  out += atom_.back();
}

void JsonText::write(std::string& out, std::size_t indent) const {
  std::ptrdiff_t room = room_on_last_line(out);
  if (items_.empty() || fits(room)) {
    write_flat(out);
  } else {
    write_broken(out, indent);
  }
}

// Neighbours that are numbers or strings share a line.
void JsonText::write_broken(std::string& out, std::size_t indent) const {
  out += key_ + atom_.front();
  const JsonText* previous = nullptr;
  for (const JsonText& item : items_) {
    if (previous != nullptr) out += ',';
    std::ptrdiff_t room = room_on_last_line(out) - 1;
    if (previous != nullptr && !previous->nested_ && !item.nested_ && item.fits(room)) {
      out += ' ';
    } else {
      out += '\n' + std::string(indent + 2, ' ');
    }
    item.write(out, indent + 2);
    previous = &item;
  }
  out += '\n' + std::string(indent, ' ') + atom_.back();
}

std::string JsonText::text() const {
  std::string out;
  write_broken(out, 0);
  return out + '\n';
}

}  // namespace tile_verify
