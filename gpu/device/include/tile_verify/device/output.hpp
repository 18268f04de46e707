// Narrows lines to the plan's output type, and stores them through the output's layout and window.
#pragma once

#include <tile_verify/device/decoded.hpp>

namespace tile_verify::device {

// The Sink policy of a GPU: plain stores. Another policy has the same member.
struct GlobalSink {
  void* output;  // Aligned to 16 bytes.

  // T is an unsigned integer of up to 32 bits, or Words.
  template <class T>
  TILE_VERIFY_HD void store(std::uint64_t byte, const T& value) const {
    char* address = static_cast<char*>(output) + byte;
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(address));
    if constexpr (sizeof(T) == 16) {
      *reinterpret_cast<uint4*>(address) = make_uint4(value.word[0], value.word[1], value.word[2], value.word[3]);
    } else if constexpr (sizeof(T) == 8) {
      *reinterpret_cast<uint2*>(address) = make_uint2(value.word[0], value.word[1]);
    } else {
      *reinterpret_cast<T*>(address) = value;
    }
#else
    __builtin_memcpy(address, &value, sizeof(T));
#endif
  }
};

// It refers to its source and its sink, which must outlive it.
template <class Source, class Sink>
class Output {
 public:
  using Offset = typename Source::Offset;

  struct Row {
    Offset index;  // Without the terms of the last axis.
    bool is_masked;
    detail::Limits along;
  };

  TILE_VERIFY_HD Output(const Source& source, const Sink& sink) : source_(source), sink_(sink) {}

  // The row through cell x, which lies in the space.
  TILE_VERIFY_HD Row row(const Coords<Source>& x) const {
    const detail::PlacedRow<Source> placed = detail::place_row(source_, plan().rules, x);
    return {detail::row_index(source_, layout(), placed.a), placed.masked_axes != 0, placed.along};
  }

  // Writes places `begin` to `end - 1` of the line to cells `x + begin` to `x + end - 1`, all in the space.
  TILE_VERIFY_HD void write(const Row& row, Index x, int begin, int end, const Line<Source>& line) const {
    if (row.is_masked) return;
    const std::uint32_t skipped = source_.plan().read.masked == Masked::Untouched ? line.masked : 0;
    const int count = Source::kFixed ? Source::kWidth : end;
    if (Source::kWholeStores) {
      if (skipped == 0) write_aligned(byte_of(row, x), 0, count, line);
      return;
    }
    if (begin == 0 && end == count && skipped == 0 && write_dense(row, x, count, line)) return;
    detail::each<Source, Source::kWidth>(count, [&](int cell) {
      if (cell >= begin && cell < end && (skipped >> cell & 1U) == 0) write_cell(row, x + cell, line.bits[cell]);
    });
  }

  // Writes what Decoded::decode_pairs gave, to a row-major output whose rows are whole lines of 8 cells or more.
  // The line starts at cell `x + further`; a constant `further` costs no instruction.
  TILE_VERIFY_HD void write_pairs(const Row& row, Index x, const detail::Pairs<Source>& pairs, int further = 0) const {
    static_assert(Source::kWholeStores && Source::kWidth % 8 == 0);
    if (row.is_masked) return;
    const std::uint64_t byte = byte_of(row, x) + 2 * static_cast<unsigned>(further);
    detail::each<Source, Source::kWidth / 8>(Source::kWidth / 8, [&](int piece) {
      const Words<4> words{{pairs[4 * piece], pairs[4 * piece + 1], pairs[4 * piece + 2], pairs[4 * piece + 3]}};
      sink_.store(byte + static_cast<unsigned>(piece) * sizeof(words), words);
    });
  }

 private:
  TILE_VERIFY_HD const detail::OutputPlan& plan() const { return source_.plan().output; }
  TILE_VERIFY_HD const detail::Layout& layout() const { return source_.plan().layouts[plan().layout]; }
  TILE_VERIFY_HD const detail::AxisRule& rule() const { return plan().rules[source_.plan().last_axis()]; }

  TILE_VERIFY_HD int element_bytes() const { return plan().element_bytes; }

  TILE_VERIFY_HD std::uint64_t byte_of(const Row& row, Index a) const {
    const Offset index = row.index + detail::last_axis_terms(source_, layout(), a);
    return std::uint64_t{index} * static_cast<unsigned>(element_bytes());
  }

  // Two elements of 16 bits.
  TILE_VERIFY_HD std::uint32_t pair_of(std::uint32_t low, std::uint32_t high) const {
    if (plan().type == OutputType::Code) return high << 16 | low;
    return detail::narrow_pair(plan().type, detail::as_float(low), detail::as_float(high));
  }

  TILE_VERIFY_HD std::uint32_t word_of(const Line<Source>& line, int word) const {
    if (element_bytes() == 4) return line.bits[word];
    if (element_bytes() == 2) return pair_of(line.bits[2 * word], line.bits[2 * word + 1]);
    const int cell = 4 * word;
    return line.bits[cell] | line.bits[cell + 1] << 8 | line.bits[cell + 2] << 16 | line.bits[cell + 3] << 24;
  }

  TILE_VERIFY_HD void write_cell(const Row& row, Index x, std::uint32_t bits) const {
    const detail::Stretch cell = detail::stretch_from(rule(), row.along, x, 1);
    if (cell.masked) return;
    const std::uint64_t byte = byte_of(row, cell.a);
    if (element_bytes() == 4) {
      sink_.store(byte, bits);
    } else if (element_bytes() == 2) {
      sink_.store(byte, static_cast<std::uint16_t>(pair_of(bits, 0)));
    } else {
      sink_.store(byte, static_cast<std::uint8_t>(bits));
    }
  }

  TILE_VERIFY_HD bool is_dense(const detail::Stretch& cells, int count) const {
    if (cells.masked || !cells.moves || cells.count != count) return false;
    const auto stride = detail::stride_from(source_, layout(), cells.a, count);
    return stride.count == count && stride.step == 1;
  }

  // Returns false, having written nothing, unless the cells lie side by side in whole words.
  TILE_VERIFY_HD bool write_dense(const Row& row, Index x, int count, const Line<Source>& line) const {
    const detail::Stretch cells = detail::stretch_from(rule(), row.along, x, count);
    if (!is_dense(cells, count)) return false;
    const std::uint64_t byte = byte_of(row, cells.a);
    return write_aligned(byte, byte % 16, count, line);
  }

  // By the widest stores that the length allows, and the bytes by which the address is past a multiple of 16.
  TILE_VERIFY_HD bool write_aligned(std::uint64_t byte, unsigned past, int count, const Line<Source>& line) const {
    const int bytes = count * element_bytes();
    const unsigned multiples = past | static_cast<unsigned>(bytes);
    if (multiples % 16 == 0) {
      write_words<4>(byte, bytes, line);
    } else if (multiples % 8 == 0) {
      write_words<2>(byte, bytes, line);
    } else if (multiples % 4 == 0) {
      write_words<1>(byte, bytes, line);
    }
    return multiples % 4 == 0;
  }

  template <int kWords>
  TILE_VERIFY_HD void write_words(std::uint64_t byte, int bytes, const Line<Source>& line) const {
    detail::each<Source, Source::kWidth / kWords>(bytes / (4 * kWords), [&](int piece) {
      Words<kWords> words;
      detail::each<Source, kWords>(kWords, [&](int i) { words.word[i] = word_of(line, piece * kWords + i); });
      sink_.store(byte + static_cast<unsigned>(piece) * sizeof(words), words);
    });
  }

  const Source& source_;
  const Sink& sink_;
};

}  // namespace tile_verify::device
