// Page tables and slots.
#include "case/outputs.hpp"
#include "families/live_runs.hpp"
#include "families/roles.hpp"
#include "files/case_reader.hpp"
#include "files/words.hpp"
#include "model/paging.hpp"
#include "support/integers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <unordered_set>

namespace tile_verify::family {
namespace {

constexpr Index kMaxEntries = Index{1} << 24;

enum class Unused : std::uint8_t { Stale, Zero, MinusOne, Wild };

// Hands out the numbers below `count`, each once until all are gone. The ends and powers of two come up often.
class Dealer {
 public:
  Dealer(Index count, bool in_order, Choices& choices)
      : count_(count), run_percent_(in_order ? 100 : choices.one_of({0, 0, 0, 50, 90})), choices_(choices) {}

  bool exhausted() const { return std::ssize(taken_) >= count_; }

  Index deal() {
    if (exhausted()) taken_.clear();
    last_ = first_free(choices_.chance(run_percent_) ? last_ + 1 : anywhere());
    taken_.insert(last_);
    return last_;
  }

  // One that has not been dealt, if there is any.
  Index spare() { return exhausted() ? choices_.below(count_) : first_free(choices_.below(count_)); }

 private:
  Index anywhere() {
    const Index way = choices_.below(10);
    if (way == 0) return 0;
    if (way == 1) return count_ - 1;
    if (way > 2) return choices_.below(count_);
    const Index power = Index{1} << choices_.below(static_cast<Index>(std::bit_width(std::uint64_t(count_))));
    return power - choices_.below(2);
  }

  // A few random tries come first, since a long run of taken numbers is slow to cross.
  Index first_free(Index from) {
    for (int tries = 0; taken_.contains(from % count_); ++tries) from = tries < 64 ? choices_.below(count_) : from + 1;
    return from % count_;
  }

  Index count_;
  int run_percent_;
  Choices& choices_;
  Index last_ = -1;
  std::unordered_set<Index> taken_;
};

Index entries_for(const Tensor& tensor, const Node& where, Index at_least = 0) {
  if (!is_integer(tensor.type) || bits_of(tensor.type) < 8)
    where.refuse(fmt::format("this role needs integers of whole bytes, and it is read as {}", name_of(tensor.type)));
  const Index entries = std::max(reach_of(tensor, where), at_least);
  if (entries > kMaxEntries)
    where.refuse(fmt::format("{} entries are more than a role's limit of {}", entries, kMaxEntries), Refusal::TooLarge);
  return entries;
}

std::vector<Unused> read_unused(const Node& table) {
  static constexpr auto kWords = words::list("stale", "zero", "minus_one", "wild");
  const std::optional<Node> unused = table.find("unused");
  if (!unused) return {Unused::Stale};
  std::vector<Unused> kinds;
  for (const Node& word : unused->is_array() ? unused->items() : std::vector{*unused})
    kinds.push_back(word.choice<Unused>("kind of unused entry", kWords));
  if (kinds.empty()) unused->refuse("name at least one kind of unused entry");
  return kinds;
}

// As the type holds it: -1 is an unsigned type's largest value.
Index wrapped(Type type, Index value) {
  const int spare_bits = 64 - bits_of(type);
  return model::integer_of_code(type, static_cast<std::uint64_t>(value) << spare_bits >> spare_bits);
}

Index unused_entry(Unused kind, Type type, Index pages, Dealer& dealer, Choices& choices) {
  if (kind == Unused::Stale) return dealer.spare();
  if (kind == Unused::Zero) return 0;
  if (kind == Unused::MinusOne) return wrapped(type, -1);
  const Index top = kIndexMax >> (64 - bits_of(type));
  const auto noise = static_cast<Index>(choices.bits());
  return wrapped(type, choices.one_of<Index>({pages, pages + 1, top, -top - 1, -2, noise}));
}

bool reads_table(const Case& c, const RoleBuffer& table) {
  return c.operand.paging && c.operand.paging->table.buffer == table.id;
}

void mark_used_entries(const Case& c, std::vector<bool>& used) {
  const Paging& paging = *c.operand.paging;
  for_each_run(c, [&](const Coords& x) {
    const model::Place place = model::windowed_place(c, x);
    if (!place.masked.contains(paging.sequence) && !place.masked.contains(paging.position))
      used[static_cast<std::size_t>(model::look_up_page(c, place.a).table_index)] = true;
  });
}

// A CSR table ends at the last of its running totals, which `row_start` itself does not reach.
Index csr_entries(const Case& c, const Tensor& row_start, const Node& where) {
  const Buffer& totals = c.buffer(row_start.buffer);
  const Index after_last_row = entries_for(row_start, where);
  if (after_last_row >= model::capacity_of(totals, row_start.type))
    where.refuse("a CSR table takes its size from running totals, with one more entry than there are sequences");
  return model::integer_of_code(row_start.type, model::code_at(totals, row_start.type, after_last_row));
}

struct SlotUse {
  Tensor at;
  Index slots = 1;
};

// The bound of dims that are not yet known to be valid.
Index extent_along(std::span<const Dim> dims, AxisId axis) {
  Index extent = 1;
  for (const Dim& dim : dims) extent = saturating_mul(extent, dim.axis == axis ? dim.extent : 1);
  return std::min(extent, limits::kBound);
}

Index operand_extent_along(const Operand& operand, AxisId axis) {
  const Index own = extent_along(operand.values.codes.dims, axis);
  if (!operand.paging) return own;
  const Index in_table = extent_along(operand.paging->table.dims, axis);
  return axis == operand.paging->sequence ? in_table : std::min(saturating_mul(own, in_table), limits::kBound);
}

std::optional<SlotUse> slot_use_in(const Case& c, const RoleBuffer& buffer) {
  const auto reads_buffer = [&](const AxisWindow& along) { return along.at && along.at->buffer == buffer.id; };
  if (const std::optional<OutputLayout>& output = c.output.layout) {
    const auto along = std::ranges::find_if(output->window, reads_buffer);
    if (along != output->window.end()) return SlotUse{*along->at, extent_along(output->dims, along->axis)};
  }
  const auto along = std::ranges::find_if(c.operand.window, reads_buffer);
  if (along == c.operand.window.end()) return std::nullopt;
  return SlotUse{*along->at, operand_extent_along(c.operand, along->axis)};
}

// Outputs that share slots get as many as the longest needs, inside the smallest pool.
SlotUse slot_use(const Case& c, const RoleBuffer& buffer) {
  std::optional<SlotUse> shared;
  for_each_output(c, [&](const Case& single) {
    std::optional<SlotUse> use = slot_use_in(single, buffer);
    if (!use) return;
    if (!shared) shared = use;
    if (reach_of(use->at, buffer.node) > reach_of(shared->at, buffer.node)) shared->at = use->at;
    shared->slots = std::min(shared->slots, use->slots);
  });
  if (!shared) buffer.node.refuse(R"(nothing reads these slots: name them as a layout's "slots" or a window's "at")");
  return *shared;
}

}  // namespace

void fill_slots(Case& c, const RoleBuffer& slots, bool in_order, Choices& choices) {
  const SlotUse use = slot_use(c, slots);
  const bool negative = !slots.node.has("negative") || slots.node["negative"].boolean();
  std::vector<Index> entries(static_cast<std::size_t>(entries_for(use.at, slots.node)));
  if (!negative && std::ssize(entries) > use.slots)
    slots.node.refuse(fmt::format("{} distinct slots do not fit among {}", entries.size(), use.slots));
  const int skip_percent = negative && !in_order ? choices.one_of({0, 10, 10, 50}) : 0;
  Dealer dealer(use.slots, in_order, choices);
  for (Index& entry : entries)
    entry = dealer.exhausted() || choices.chance(skip_percent) ? wrapped(use.at.type, -1) : dealer.deal();
  c.buffer(slots.id).source = store_integers(use.at.type, entries, slots.node);
}

void size_table(Case& c, const RoleBuffer& table) {
  std::optional<Index> bytes;
  for_each_output(c, [&](const Case& single) {
    if (!reads_table(single, table)) return;
    const Paging& paging = *single.operand.paging;
    const Index at_least = paging.row_start ? csr_entries(single, *paging.row_start, table.node) : 0;
    const Index entries = entries_for(paging.table, table.node, at_least);
    bytes = std::max(bytes.value_or(0), entries * (bits_of(paging.table.type) / 8));
  });
  if (!bytes) table.node.refuse(R"(nothing reads this table: name it as the operand's "table")");
  c.buffer(table.id).source = FilledBytes{{0}, *bytes};
}

void fill_table(Case& c, const RoleBuffer& table, bool in_order, Choices& choices) {
  std::optional<Type> read_as;
  Index pages = kIndexMax;
  std::vector<bool> used;
  for_each_output(c, [&](const Case& single) {
    if (!reads_table(single, table)) return;
    const Type own = single.operand.paging->table.type;
    if (read_as && own != read_as) table.node.refuse("two outputs read this table as different types");
    read_as = own;
    pages = std::min(pages, model::pool_of(single.operand).pages);
    used.resize(static_cast<std::size_t>(model::capacity_of(c.buffer(table.id), own)));
    mark_used_entries(single, used);
  });
  const Type type = *read_as;
  const std::vector<Unused> kinds = read_unused(table.node);

  // Sequences share pages now and then, as they do after a common prefix.
  const int share_percent = in_order ? 0 : choices.one_of({0, 0, 0, 25});
  Dealer dealer(pages, in_order, choices);
  std::vector<Index> entries(used.size());
  std::vector<Index> dealt;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (!used[i]) continue;
    entries[i] = !dealt.empty() && choices.chance(share_percent) ? choices.element_of(dealt) : dealer.deal();
    dealt.push_back(entries[i]);
  }
  const Unused kind = choices.element_of(kinds);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (!used[i]) entries[i] = unused_entry(kind, type, pages, dealer, choices);
  }
  c.buffer(table.id).source = store_integers(type, entries, table.node);
}

}  // namespace tile_verify::family
