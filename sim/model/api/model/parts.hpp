// Visits the tensors of a case, each with its place in a case file. `CaseT` is Case or const Case.
#pragma once

#include <tile_verify/case.hpp>

#include <string>

namespace tile_verify::model {

// A place such as operand.scales[0].high. It is spelled out only for a message, since most cases need none.
struct Path {
  const char* key = "";
  const Path* parent = nullptr;
  std::ptrdiff_t item = -1;

  std::string text() const {
    const std::string own = item < 0 ? key : key + ("[" + std::to_string(item) + "]");
    return parent != nullptr ? parent->text() + "." + own : own;
  }
};

// visit(side, path) for the zero, scales, divisor and bias of one tensor.
template <class EncodedT, class Visitor>
void for_each_side(EncodedT& encoded, const Path& path, Visitor&& visit) {
  if (encoded.zero) visit(*encoded.zero, Path{"zero", &path});
  for (auto& scale : encoded.scales) visit(scale, Path{"scales", &path, &scale - encoded.scales.data()});
  if (encoded.divisor) visit(*encoded.divisor, Path{"divisor", &path});
  if (encoded.bias) visit(*encoded.bias, Path{"bias", &path});
}

// visit(encoded, path, depth) for a tensor and, after it, its side tensors at every depth.
template <class EncodedT, class Visitor>
void for_each_encoded(EncodedT& encoded, const Path& path, std::size_t depth, Visitor& visit) {
  visit(encoded, path, depth);
  for_each_side(encoded, path, [&](auto& side, const Path& side_path) {
    if (auto* tensor = side_tensor(side)) for_each_encoded(*tensor, side_path, depth + 1, visit);
  });
}

// The operand's depth is 0.
template <class CaseT, class Visitor>
void for_each_encoded(CaseT& c, Visitor&& visit) {
  for_each_encoded(c.operand.values, Path{"operand"}, 0, visit);
}

// visit(tensor, path) for the operand, its side tensors and every `high`.
template <class CaseT, class Visitor>
void for_each_value_tensor(CaseT& c, Visitor&& visit) {
  for_each_encoded(c, [&](auto& encoded, const Path& path, std::size_t) {
    visit(encoded.codes, path);
    if (encoded.high) visit(*encoded.high, Path{"high", &path});
  });
}

// visit(window, path) for each axis of the operand's window and the output's.
template <class CaseT, class Visitor>
void for_each_window(CaseT& c, Visitor&& visit) {
  const auto each = [&](auto& window, const Path& owner) {
    for (auto& along : window) visit(along, Path{"window", &owner, &along - window.data()});
  };
  each(c.operand.window, Path{"operand"});
  if (c.output.layout) each(c.output.layout->window, Path{"output"});
}

// visit(tensor, path) for the index tensors of one axis of a window.
template <class WindowT, class Visitor>
void for_each_window_tensor(WindowT& window, const Path& path, Visitor&& visit) {
  if (auto* origin = std::get_if<Tensor>(&window.origin)) visit(*origin, Path{"origin", &path});
  if (window.at) visit(*window.at, Path{"at", &path});
  if (auto* from = std::get_if<Tensor>(&window.from)) visit(*from, Path{"from", &path});
  if (auto* until = window.until ? std::get_if<Tensor>(&*window.until) : nullptr) visit(*until, Path{"until", &path});
}

// visit(cut, path) for every cut of every level.
template <class CaseT, class Visitor>
void for_each_cut(CaseT& c, Visitor&& visit) {
  for (auto& level : c.levels) {
    const Path path{"levels", nullptr, &level - c.levels.data()};
    for (auto& cut : level.cuts) visit(cut, Path{"cuts", &path, &cut - level.cuts.data()});
  }
}

// visit(tensor, path) for each cut that a tensor routes.
template <class CaseT, class Visitor>
void for_each_route(CaseT& c, Visitor&& visit) {
  for_each_cut(c, [&](auto& cut, const Path& path) {
    if (auto* route = cut.routed ? std::get_if<Tensor>(&*cut.routed) : nullptr) visit(*route, Path{"routed", &path});
  });
}

// visit(tensor, path) for the table of every lookup.
template <class CaseT, class Visitor>
void for_each_lookup_table(CaseT& c, Visitor&& visit) {
  for_each_encoded(c, [&](auto& encoded, const Path& path, std::size_t) {
    if (encoded.lookup) visit(encoded.lookup->table, Path{"lookup.table", &path});
  });
}

// visit(tensor, path) for the tensors of windows, routes, lookups and paging.
template <class CaseT, class Visitor>
void for_each_index_tensor(CaseT& c, Visitor&& visit) {
  for_each_window(c, [&](auto& window, const Path& path) { for_each_window_tensor(window, path, visit); });
  for_each_route(c, visit);
  for_each_lookup_table(c, visit);
  if (!c.operand.paging) return;
  visit(c.operand.paging->table, Path{"operand.paging.table"});
  if (c.operand.paging->row_start) visit(*c.operand.paging->row_start, Path{"operand.paging.row_start"});
}

template <class CaseT, class Visitor>
void for_each_tensor(CaseT& c, Visitor&& visit) {
  for_each_value_tensor(c, visit);
  for_each_index_tensor(c, visit);
}

}  // namespace tile_verify::model
