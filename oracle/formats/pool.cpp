#include "pool.hpp"

#include "formats/format_use.hpp"
#include "support/checked.hpp"

#include <fmt/format.h>

namespace tile_verify {
namespace {

Index required_count(const NamedLayout& given, std::optional<Index> value, std::string_view key) {
  if (value.value_or(0) < 1) refuse_shape(fmt::format(R"({} needs "{}", at least 1)", given.name, key));
  return *value;
}

// Gives each dim its stated stride, or else the one that puts it just past the dims before it.
class Nesting {
 public:
  Index next(Index extent, std::optional<Index> stated = {}) {
    const Index stride = stated.value_or(span_);
    if (stride < 0) refuse_shape(fmt::format("a layout's stride of {} is negative", stride));
    span_ = std::max(span_, checked::times(stride, extent));
    return stride;
  }
  Index span() const { return span_; }

 private:
  Index span_ = 1;
};

}  // namespace

PoolDims pool_dims(const Space& space, const NamedLayout& given, int value_bits) {
  const std::size_t leading = given.slots ? 1 : 2;
  if (space.rank() != leading + 1 && space.rank() != leading + 2)
    refuse_shape(fmt::format("{} needs the space [{}, head, dim], with or without the head, and this one has {} axes",
                             given.name, given.slots ? "token" : "sequence, position", space.rank()));
  const bool has_heads = space.rank() == leading + 2;
  Dim page{AxisId{0}, required_count(given, given.pages, "pages")};
  Dim slot{static_cast<AxisId>(leading - 1),
           given.name == "sglang" ? 1 : required_count(given, given.page_size, "page_size")};
  Dim head{static_cast<AxisId>(leading), has_heads ? space.axes[leading].extent : 1};
  Dim value{space.last(), space[space.last()].extent};
  std::optional<Dim> chunk;

  Nesting nesting;
  const auto nest = [&](Dim& dim, std::optional<Index> stated = {}) { dim.stride = nesting.next(dim.extent, stated); };
  switch (layout_named(given.name).order) {
    case PageOrder::None:
    case PageOrder::SlotHeadDim:
      nest(value);
      nest(head, given.head_stride);
      nest(slot, given.slot_stride);
      break;
    case PageOrder::HeadSlotDim:
      nest(value);
      nest(slot, given.slot_stride);
      nest(head, given.head_stride);
      break;
    case PageOrder::HeadChunkSlotDim: {
      const Index x = 128 / value_bits;
      if (value.extent % x != 0)
        refuse_shape(fmt::format("{} stores a head in chunks of 16 bytes, and its {} values are not a multiple of {}",
                                 given.name, value.extent, x));
      chunk = Dim{value.axis, value.extent / x};
      value.extent = x;
      nest(value);
      nest(slot, given.slot_stride);
      nest(*chunk);
      nest(head, given.head_stride);
      break;
    }
    case PageOrder::HeadDimSlot:
      nest(slot, given.slot_stride);
      nest(value);
      nest(head, given.head_stride);
      break;
  }
  nest(page, given.page_stride);

  PoolDims pool{{page, slot}};
  if (has_heads) pool.dims.push_back(head);
  if (chunk) pool.dims.push_back(*chunk);
  pool.dims.push_back(value);
  Index last = given.offset;
  for (const Dim& dim : pool.dims) last = checked::plus(last, (dim.extent - 1) * dim.stride);
  pool.size = std::max(nesting.span(), checked::plus(last, 1));
  return pool;
}

}  // namespace tile_verify
