#include "hypotheses/source.hpp"

#include <fmt/format.h>

#include "diagnose/words.hpp"
#include "explain.hpp"
#include "model/parts.hpp"

namespace tile_verify::diagnosis {
namespace {

// The entry nearest to the cell's own that names this page.
std::optional<model::PageLookup> entry_naming(const Case& c, Index page, const model::PageLookup& own) {
  constexpr Index kReach = 64;
  const Index page_size = model::pool_of(c.operand).page_size;
  for (Index rows : {0, -1, 1, -2, 2}) {
    for (Index step = 0; step <= 2 * kReach; ++step) {
      const Index column = own.column + (step % 2 == 1 ? -(step + 1) / 2 : step / 2);
      const model::PageLookup other = clamped_lookup(c, own.row + rows, wrapping_mul(column, page_size));
      if (other.entry == page) return other;
    }
  }
  return std::nullopt;
}

std::string page_source_text(const Case& c, Index page, const Coords& x) {
  const model::PageLookup own = model::look_up_page(c, model::windowed_place(c, x).a);
  const std::optional<model::PageLookup> named = entry_naming(c, page, own);
  if (!named) return fmt::format("the value is page {}'s", page);
  return fmt::format("the value is page {}'s, from {}", page, entry_name(c, *named));
}

std::string_view role_of(const Case& c, const Tensor* tensor) {
  std::string_view role = "value";
  model::for_each_encoded(c, [&](const Encoded& encoded, const model::Path& path, std::size_t depth) {
    if (depth > 0 && &encoded.codes == tensor) role = path.item >= 0 ? "scale" : path.key;
  });
  return role;
}

}  // namespace

std::string source_text(const Case& c, const Misread& misread, const Coords& x) {
  const Replay right = replay(c, {}, x);
  const Replay wrong = replay(c, misread, x);
  if (right.place.masked.empty() && !wrong.place.masked.empty()) return "the cell was taken as masked";
  if (wrong.loads.empty() || wrong.strayed) return "";
  if (!right.place.masked.empty() && wrong.place.masked.empty())
    return "the masked cell was read, from " + byte_text(c, *wrong.loads[0].tensor, wrong.loads[0].index);
  if (const auto& paging = c.operand.paging; paging && right.place.masked.empty()) {
    Coords moved = right.place.a;
    moved[paging->sequence] = wrong.place.a[paging->sequence];
    if (moved == wrong.place.a && moved != right.place.a) return page_source_text(c, moved[paging->sequence], x);
  }
  const auto [got, wanted] = std::ranges::mismatch(wrong.loads, right.loads);
  if (got == wrong.loads.end() || wanted == right.loads.end() || got->tensor != wanted->tensor) return "";
  const std::string source =
      fmt::format("the {} is from {}", role_of(c, got->tensor), byte_text(c, *got->tensor, got->index));
  return got == wrong.loads.begin() ? source : source + ", not " + byte_text(c, *wanted->tensor, wanted->index);
}

}  // namespace tile_verify::diagnosis
