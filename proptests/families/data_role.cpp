// Data of the size that its dims need: drawn codes wherever a cell reads, and NaN everywhere else.
#include "case/outputs.hpp"
#include "data_codes.hpp"
#include "families/canvas.hpp"
#include "families/live_runs.hpp"
#include "families/roles.hpp"
#include "files/words.hpp"
#include "model/paging.hpp"
#include "model/parts.hpp"
#include "support/integers.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify::family {
namespace {

// Every float type that has a NaN, but for the fnuz ones, reads these bytes as one.
constexpr std::uint8_t kPoisonByte = 0xFF;

// Of every codebook that is this buffer.
Index codebook_entries(const Case& c, BufferId buffer) {
  Index entries = 0;
  model::for_each_encoded(c, [&](const Encoded& encoded, const model::Path&, std::size_t) {
    if (encoded.codebook == buffer)
      entries = std::max(entries, Index{1} << std::min(model::code_bits(encoded), limits::kCodebookBits));
  });
  return entries;
}

// One tensor on the buffer, and where the cells of a run lie from its first.
struct Reader {
  const Tensor* tensor;
  model::AxisSet axes;
  std::vector<Index> offsets;
  std::uint64_t seed;
};

std::vector<Index> offsets_in_run(const Case& c, const Tensor& tensor) {
  std::vector<Index> offsets;
  if (std::ranges::count(tensor.dims, 0, &Dim::extent) > 0) return offsets;
  const AxisId last = c.space.last();
  std::vector<Dim> digits = tensor.dims;
  std::erase_if(digits, [&](const Dim& dim) { return dim.axis != last; });
  const Index length = digits.empty() ? 1 : run_length(c);
  for (Coords a; a[last] < length; ++a[last]) {
    const Index offset = model::offset_of(digits, a);
    if (offsets.empty() || offsets.back() != offset) offsets.push_back(offset);
  }
  return offsets;
}

// A code depends on its index alone, so a case that shrinks keeps the values that it still has.
std::uint64_t bits_at(std::uint64_t seed, Index index) { return Choices(seed, index).bits(); }

void paint_live_codes(const Case& c, std::span<const Reader> readers, const CodeMix& mix, Canvas& canvas) {
  for_each_run(c, [&](const Coords& x) {
    const model::Place place = model::operand_place(c, x);
    if (!place.masked.empty() && c.output.masked != Masked::CodeZero) return;
    for (const Reader& reader : readers) {
      const bool is_operand = reader.tensor == &c.operand.values.codes;
      if (reader.axes.meets(place.masked) || (is_operand && !place.masked.empty())) continue;
      const Type type = reader.tensor->type;
      const Index first = model::index_of(*reader.tensor, place.a);
      for (Index offset : reader.offsets)
        canvas.put(type, first + offset, data_code(type, mix, bits_at(reader.seed, first + offset)));
    }
  });
}

void paint_gathered_codes(const Case& c, const Encoded& encoded, const CodeMix& mix, std::uint64_t seed,
                          Canvas& canvas) {
  model::for_each_cell(c.space, [&](const Coords& x) {
    const model::Place place = model::operand_place(c, x);
    if (model::axes_of(encoded).meets(place.masked)) return;
    for (int field = 0; field < encoded.fields; ++field) {
      const Index index = model::field_index(c, encoded, place.a, field);
      canvas.put(encoded.codes.type, index, data_code(encoded.codes.type, mix, bits_at(seed, index)));
    }
  });
}

// The bytes of the buffer that a case with one output reaches. None if it does not use the buffer.
std::optional<Index> bytes_reached(const Case& c, const RoleBuffer& data) {
  model::for_each_index_tensor(c, [&](const Tensor& tensor, const model::Path& path) {
    if (tensor.buffer == data.id)
      data.node.refuse(path.text() + " reads this as indices, whose roles are page_table, slots, lengths and totals");
  });
  std::optional<Index> needed;
  const auto need = [&](Index bytes) { needed = std::max(needed.value_or(0), bytes); };
  const auto need_tensor = [&](const Tensor& tensor) {
    need(ceil_div(reach_of(tensor, data.node) * bits_of(tensor.type), 8));
  };
  if (const Index entries = codebook_entries(c, data.id)) need(entries * 4);
  model::for_each_value_tensor(c, [&](const Tensor& tensor, const model::Path&) {
    if (tensor.buffer == data.id) need_tensor(tensor);
  });
  model::for_each_encoded(c, [&](const Encoded& encoded, const model::Path&, std::size_t) {
    if (encoded.codes.buffer == data.id) need_tensor(model::tensors_reached(encoded).front());
  });
  if (c.output.buffer != data.id) return needed;
  const int bytes = output_element_bytes(c);
  if (const auto& layout = c.output.layout) {
    need_tensor({data.id, bytes == 4 ? Type::U32 : bytes == 2 ? Type::U16 : Type::U8, layout->dims, layout->offset});
  } else {
    Index whole = bytes;
    for (const Axis& axis : c.space.axes) whole = saturating_mul(whole, axis.extent);
    need(whole);
  }
  return needed;
}

}  // namespace

void size_data(Case& c, const RoleBuffer& data) {
  std::optional<Index> needed;
  for_each_output(c, [&](const Case& single) { needed = std::max(needed, bytes_reached(single, data)); });
  const std::optional<Node> stated = data.node.find("bytes");
  if (!needed && !stated) data.node.refuse(R"(no tensor reads this data, so its size is unknown; give "bytes")");
  c.buffer(data.id).source = FilledBytes{{kPoisonByte}, stated ? stated->integer(needed.value_or(0)) : *needed};
}

void fill_data(Case& c, const RoleBuffer& data, bool ordinary, Choices& choices) {
  static constexpr auto kValues = words::list("any", "finite", "ordinary");
  static constexpr auto kUnused = words::list("nan", "zero", "random");
  CodeMix mix{.special_percent = choices.one_of({0U, 2U, 10U, 50U})};
  if (const auto values = data.node.find("values")) mix.values = values->choice<Values>("kind of values", kValues);
  if (ordinary) mix.values = Values::Ordinary;

  Buffer background = c.buffer(data.id);
  const std::uint64_t seed = choices.bits();
  const auto unused = data.node.find("unused");
  const std::string_view filler = kUnused[unused ? unused->one_of("filler of unused data", kUnused) : 0];
  if (filler == "zero") background.source = FilledBytes{{0}, background.size()};
  if (filler == "random") background.source = RandomBytes{seed, background.size()};
  Canvas canvas(std::move(background));

  for_each_output(c, [&](const Case& single) {
    std::vector<Reader> readers;
    const auto add_reader = [&](const Tensor& tensor) {
      readers.push_back({&tensor, model::axes_of(tensor.dims), offsets_in_run(single, tensor), choices.bits()});
    };
    model::for_each_encoded(single, [&](const Encoded& encoded, const model::Path&, std::size_t) {
      if (encoded.codes.buffer == data.id && model::is_gathered(encoded)) {
        paint_gathered_codes(single, encoded, mix, choices.bits(), canvas);
      } else if (encoded.codes.buffer == data.id) {
        add_reader(encoded.codes);
      }
      if (encoded.high && encoded.high->buffer == data.id) add_reader(*encoded.high);
    });
    if (!readers.empty()) paint_live_codes(single, readers, mix, canvas);
    for (Index i = codebook_entries(single, data.id); i-- > 0;)
      canvas.put(Type::F32, i, data_code(Type::F32, mix, bits_at(seed, i)));
  });
  c.buffer(data.id) = std::move(canvas).finish();
}

}  // namespace tile_verify::family
