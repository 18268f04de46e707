// Brings one tensor's codes for a tile into the order of their cells, each in 1, 2 or 4 bytes.
#pragma once

#include "vector/shuffles.hpp"
#include "vector/source.hpp"

namespace tile_verify::vectorised {

enum class FetchMethod : std::uint8_t { InPlace, Shuffled, OneByOne };

class Fetch {
 public:
  // `digits` are those of a code's number in the tile. With `gaps`, each run may lie apart from the one before.
  Fetch(const Kernels& kernels, const Source& source, Type type, const DigitLayout& layout,
        std::span<const Digit> digits, Index run, bool gaps);

  FetchMethod method() const { return method_; }
  int code_bits() const { return bits_; }
  int code_bytes() const { return (bits_ + 7) / 8; }
  Axes named() const { return layout_->named(); }
  Index room() const;  // The bytes that a whole tile's codes may take.

  // The first `count` codes of the tile that starts at `a`, and then anything up to a whole batch: in the buffer
  // itself, in `to` or in `staging`.
  Codes codes(const Coords& a, Index count, std::uint8_t* to, Bytes& staging) const;

 private:
  // In bits from a period's first code.
  struct Reach {
    Index first = 0;
    Index end = 0;
  };

  void list_period(std::span<const Digit> digits, Index copies);
  bool plan_shuffles(const Kernels& kernels, std::span<const Digit> digits);

  void copy_singly(const std::uint8_t* bytes, Index first_bit, Index periods, std::uint8_t* to) const;
  void ask_singly(Index first_bit, Index count, std::uint8_t* to) const;

  const Source* source_;
  const DigitLayout* layout_;
  int bits_;
  int phase_;  // The bit of its byte at which a tile is planned to start.
  Index count_ = 1;
  FetchMethod method_ = FetchMethod::OneByOne;
  Index run_bytes_;
  Index ahead_step_ = 0;

  // The pattern repeats: a code lies `step_bits_` after the one a period before it.
  std::vector<Index> period_bits_;
  Index step_bits_ = 0;
  Reach period_reach_;
  Shuffles shuffles_;
};

}  // namespace tile_verify::vectorised
