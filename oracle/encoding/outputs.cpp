#include "encoding/outputs.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>
#include <cmath>

#include "encoding/fields.hpp"
#include "model/tensor.hpp"
#include "stray_bytes.hpp"

namespace tile_verify::encoding {
namespace {

constexpr std::size_t kMostStrayBytes = 4096;

std::size_t place_among_outputs(const Quantizer& q, BufferId buffer) {
  return static_cast<std::size_t>(std::ranges::find(q.outputs, buffer) - q.outputs.begin());
}

// visit(output, byte, mask, bits) for each byte that holds a part of the field's code.
void for_each_byte(const Quantizer& q, const Field& field, const auto& visit) {
  const auto store = [&](const Tensor& tensor, Index index, std::uint32_t code) {
    const int bits = bits_of(tensor.type);
    const Index first = index * bits;
    const auto mask = static_cast<std::uint8_t>(((1U << std::min(bits, 8)) - 1) << (first % 8));
    for (int done = 0; done < bits; done += 8) {
      visit(place_among_outputs(q, tensor.buffer), (first + done) / 8, mask,
            static_cast<std::uint8_t>(code >> done << (first % 8) & mask));
    }
  };
  store(*field.tensor, field.index, field.code);
  if (field.part == Part::Code && q.target.high)
    store(*q.target.high, field.cell->high_index, field.code >> bits_of(field.tensor->type));
}

// The last piece that starts at or before the offset, if the offset lies in it.
auto* piece_at(auto& pieces, Index offset) {
  const auto after = std::ranges::upper_bound(pieces, offset, {}, &Patch::offset);
  const bool inside = after != pieces.begin() && offset < after[-1].offset + std::ssize(after[-1].bytes);
  return inside ? &after[-1] : nullptr;
}

std::vector<Encoding::Bits> merged(std::vector<Encoding::Bits> parts, const Buffer& buffer) {
  std::ranges::sort(parts, {}, &Encoding::Bits::byte);
  std::vector<Encoding::Bits> bytes;
  for (const auto& [byte, mask] : parts) {
    if (bytes.empty() || bytes.back().byte != byte) bytes.push_back({byte});
    if ((bytes.back().mask & mask) != 0)
      throw Refused(Refusal::OutputOverlaps, "output", fmt::format("two fields lie in {} byte {}", buffer.name, byte));
    bytes.back().mask |= mask;
  }
  return bytes;
}

}  // namespace

Encoding::Encoding(Quantizer q)
    : quantizer_(std::move(q)), groups_(groups_of(quantizer_)), written_(quantizer_.outputs.size()) {
  for (const Group& group : groups_) {
    for (const Field& field : fields_of(quantizer_, quantizer_.recipe, group)) {
      for_each_byte(quantizer_, field, [&](std::size_t output, Index byte, std::uint8_t mask, std::uint8_t) {
        written_[output].push_back({byte, mask});
      });
    }
  }
  for (std::size_t i = 0; i < written_.size(); ++i)
    written_[i] = merged(std::move(written_[i]), quantizer_.source.buffer(quantizer_.outputs[i]));
}

std::uint8_t Readback::byte_at(BufferId buffer, Index offset) const {
  if (const Patch* piece = piece_at(pieces_[place_among_outputs(q_, buffer)], offset))
    return piece->bytes[static_cast<std::size_t>(offset - piece->offset)];
  return static_cast<std::uint8_t>(model::code_at(q_.source.buffer(buffer), Type::U8, offset));
}

std::uint32_t Readback::code_at(const Tensor& tensor, Index index) const {
  const int bits = bits_of(tensor.type);
  const Index first = index * bits;
  std::uint64_t word = 0;
  for (int done = 0; done < bits; done += 8) word |= std::uint64_t{byte_at(tensor.buffer, (first + done) / 8)} << done;
  return static_cast<std::uint32_t>(word >> (first % 8) & ((std::uint64_t{1} << bits) - 1));
}

std::uint32_t Readback::code_of(const Field& field) const {
  const std::uint32_t low = code_at(*field.tensor, field.index);
  if (field.part != Part::Code || !q_.target.high) return low;
  return low | code_at(*q_.target.high, field.cell->high_index) << bits_of(field.tensor->type);
}

std::uint32_t Readback::initial_code_of(const Field& field) const {
  return Readback(q_, Pieces(q_.outputs.size())).code_of(field);
}

Pieces expected_pieces(const Encoding& encoding) {
  const Quantizer& q = encoding.quantizer();
  Pieces pieces(q.outputs.size());
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    for (const auto& [byte, mask] : encoding.written_bits(i)) {
      if (pieces[i].empty() || pieces[i].back().offset + std::ssize(pieces[i].back().bytes) != byte)
        pieces[i].push_back({byte});
      const std::uint64_t before = model::code_at(q.source.buffer(q.outputs[i]), Type::U8, byte);
      pieces[i].back().bytes.push_back(static_cast<std::uint8_t>(before & ~std::uint64_t{mask}));
    }
  }
  for (const Group& group : encoding.groups()) {
    for (const Field& field : fields_of(q, q.recipe, group)) {
      for_each_byte(q, field, [&](std::size_t output, Index byte, std::uint8_t, std::uint8_t bits) {
        Patch& piece = *piece_at(pieces[output], byte);
        piece.bytes[static_cast<std::size_t>(byte - piece.offset)] |= bits;
      });
    }
  }
  return pieces;
}

// A byte of which only a part is written may hold anything in the rest, since no store is narrower.
std::vector<StrayByte> stray_bytes(const Encoding& encoding, const Pieces& got) {
  const Quantizer& q = encoding.quantizer();
  std::vector<StrayByte> strays;
  for (std::size_t i = 0; i < (q.any_padding ? 1 : got.size()); ++i) {
    const std::span<const Encoding::Bits> written = encoding.written_bits(i);
    auto next = written.begin();
    for (const Patch& piece : got[i]) {
      Bytes before(piece.bytes.size());
      q.source.buffer(q.outputs[i]).read(piece.offset, before);
      for (std::size_t at = 0; at < before.size() && strays.size() < kMostStrayBytes; ++at) {
        if (piece.bytes[at] == before[at]) continue;
        const Index offset = piece.offset + static_cast<Index>(at);
        while (next != written.end() && next->byte < offset) ++next;
        if (next == written.end() || next->byte != offset) strays.push_back({q.outputs[i], offset, piece.bytes[at]});
      }
    }
  }
  return strays;
}

Comparison compare(const Encoding& encoding, const Pieces& got) {
  const Quantizer& q = encoding.quantizer();
  const Readback readback(q, got);
  Comparison result{.is_right = stray_bytes(encoding, got).empty()};
  for (const Group& group : encoding.groups()) {
    for (const Field& field : fields_of(q, q.recipe, group, &readback)) {
      const std::uint32_t code = readback.code_of(field);
      result.is_right &= field.accepts(code);
      if (field.part == Part::Code) ++(field.is_judged ? result.judged : result.unjudged);
      if (field.is_judged && !std::isnan(field.type.value_of(code)))
        result.digest = std::rotl(result.digest ^ code, 23) * 0x9E3779B97F4A7C15 + 1;
    }
  }
  return result;
}

}  // namespace tile_verify::encoding
