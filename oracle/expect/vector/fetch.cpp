#include "vector/fetch.hpp"

#include <algorithm>

#include <numeric>

namespace tile_verify::vectorised {
namespace {

// Fewer codes than this are copied one by one sooner than their shuffles are planned.
constexpr Index kLeastShuffledCodes = 32;

// Past this, making the bytes between the codes costs more than asking for each code.
constexpr Index kStagedBytesPerCode = 160;

template <class Code>
void copy_strided(const std::uint8_t* bytes, Index first, Index step, Index count, std::uint8_t* to, Index to_step) {
#pragma GCC unroll 4
  for (Index i = 0; i < count; ++i) std::memcpy(to + i * to_step, bytes + (first + i * step), sizeof(Code));
}

}  // namespace

Fetch::Fetch(const Kernels& kernels, const Source& source, Type type, const DigitLayout& layout,
             std::span<const Digit> digits, Index run, bool gaps)
    : source_(&source),
      layout_(&layout),
      bits_(bits_of(type)),
      phase_(static_cast<int>(layout.offset() * bits_ & 7)),
      run_bytes_(run * code_bytes()) {
  for (const Digit& digit : digits) count_ *= digit.extent;
  const bool dense = digits.empty() || (digits.size() == 1 && digits[0].stride == 1);
  const bool dense_runs =
      digits.size() == 2 && digits[0].stride == 1 && digits[0].extent == run && digits[1].stride > 0;
  if (bits_ >= 8 && (dense || (gaps && dense_runs && count_ % kBatch == 0))) {
    method_ = FetchMethod::InPlace;
    list_period(std::array{Digit{run, 1}, Digit{divide_up(count_, run), dense ? run : digits[1].stride}}, 1);
  } else if (count_ >= kLeastShuffledCodes && plan_shuffles(kernels, digits)) {
    method_ = FetchMethod::Shuffled;
  } else {
    list_period(digits, 1);
  }
  // A tile whose bytes lie close together is probably followed by the next.
  const Index bytes_in_batch = step_bits_ * kBatch / 8 / std::ssize(period_bits_);
  if (bytes_in_batch > 0 && bytes_in_batch <= 2 * kCacheLine) ahead_step_ = bytes_in_batch;
}

// A period is all the digits but the coarsest, and so many steps of that.
void Fetch::list_period(std::span<const Digit> digits, Index copies) {
  const Digit coarsest = digits.empty() ? Digit{} : digits.back();
  Index period = copies;
  for (std::size_t i = 0; i + 1 < digits.size(); ++i) period *= digits[i].extent;
  period_bits_.assign(static_cast<std::size_t>(period), 0);
  std::size_t listed = 1;
  Index lowest = 0;
  Index highest = 0;
  for (const Digit& digit : digits) {
    const Index extent = &digit == &digits.back() ? copies : digit.extent;
    const std::size_t end = listed * static_cast<std::size_t>(extent);
    Index moved = 0;
    for (Index *const start = period_bits_.data(), *to = start + listed; to != start + end;) {
      moved += digit.stride * bits_;
      to = std::transform(start, start + listed, to, [moved](Index offset) { return offset + moved; });
    }
    (digit.stride < 0 ? lowest : highest) += (extent - 1) * digit.stride * bits_;
    listed = end;
  }
  step_bits_ = coarsest.stride * bits_ * copies;
  period_reach_ = {lowest, highest + bits_};
}

bool Fetch::plan_shuffles(const Kernels& kernels, std::span<const Digit> digits) {
  // No window could hold two of the codes.
  const auto is_far = [&](const Digit& digit) { return std::abs(digit.stride) * bits_ >= 8 * kWindowBytes; };
  if (std::ranges::all_of(digits, is_far)) return false;

  // A period is whole groups, and starts at the same bit of a byte as the one before.
  const Digit coarsest = digits.back();
  const Index for_groups = kGroupBytes / std::gcd(kGroupBytes, count_ / coarsest.extent * code_bytes());
  const Index for_bytes = 8 / std::gcd(Index{8}, coarsest.stride * bits_);
  list_period(digits, std::min(coarsest.extent, std::max(for_groups, for_bytes)));

  shuffles_ = shuffles_for(kernels, {period_bits_, phase_, bits_}, digits.front());
  if (shuffles_.kernel == nullptr) return false;
  for (const ShuffleGroup& group : shuffles_.groups) {
    for (const auto& starts : group.window_starts)
      period_reach_.end = std::max(period_reach_.end, 8 * (std::max(starts[0], starts[1]) + kWindowBytes) - phase_);
  }

  return true;
}

Index Fetch::room() const { return round_up(round_up(count_, std::ssize(period_bits_)), kGroupBytes) * code_bytes(); }

Codes Fetch::codes(const Coords& a, Index count, std::uint8_t* to, Bytes& staging) const {
  const Index first_bit = layout_->index_at(a) * bits_;
  const Index read = method_ == FetchMethod::InPlace ? round_up(count, kBatch) : count;
  const Index periods = read <= std::ssize(period_bits_) ? 1 : divide_up(read, std::ssize(period_bits_));
  const Index last_period = (periods - 1) * step_bits_;
  const Index first = (first_bit + std::min<Index>(last_period, 0) + period_reach_.first) >> 3;
  const Index end = (first_bit + std::max<Index>(last_period, 0) + period_reach_.end + 7) >> 3;
  const std::uint8_t* bytes = source_->data();
  Index origin = first_bit >> 3;

  Codes codes{to, run_bytes_};
  if (source_->holds(first, end + divide_up(count, kBatch) * ahead_step_)) {
    codes = {to, run_bytes_, bytes + end, ahead_step_};
  } else if (!source_->holds(first, end)) {
    if (end - first > count * kStagedBytesPerCode) {
      ask_singly(first_bit, count, to);
      return codes;
    }
    const auto size = static_cast<std::size_t>(end - first);
    if (staging.size() < size) staging.resize(size);
    source_->read_overlap(first, {staging.data(), size});
    bytes = staging.data();
    origin -= first;
  }

  if (method_ == FetchMethod::InPlace) {
    codes.bytes = bytes + origin;
    codes.run_step = step_bits_ >> 3;
  } else if (method_ == FetchMethod::Shuffled && (first_bit & 7) == phase_) {
    shuffles_.kernel(
        {bytes, origin, shuffles_.groups.data(), std::ssize(shuffles_.groups), periods, step_bits_ >> 3, to});
  } else {
    copy_singly(bytes, origin * 8 + (first_bit & 7), periods, to);
  }
  return codes;
}

void Fetch::copy_singly(const std::uint8_t* bytes, Index first_bit, Index periods, std::uint8_t* to) const {
  const Index to_step = std::ssize(period_bits_) * code_bytes();
  const Index step = step_bits_;
  const int bits = bits_;
  for (const Index offset : period_bits_) {
    Index bit = first_bit + offset;
    switch (bits) {
      case 32: copy_strided<std::uint32_t>(bytes, bit >> 3, step >> 3, periods, to, to_step); break;
      case 16: copy_strided<std::uint16_t>(bytes, bit >> 3, step >> 3, periods, to, to_step); break;
      case 8: copy_strided<std::uint8_t>(bytes, bit >> 3, step >> 3, periods, to, to_step); break;
      default:
        for (Index i = 0; i < periods; ++i, bit += step)
          to[i * to_step] = bytes[bit >> 3] >> (bit & 7) & ((1 << bits) - 1);
    }
    to += (bits + 7) / 8;
  }
}

void Fetch::ask_singly(Index first_bit, Index count, std::uint8_t* to) const {
  for (Index done = 0; done < count; first_bit += step_bits_) {
    for (auto offset = period_bits_.begin(); offset != period_bits_.end() && done < count; ++offset, ++done) {
      const std::uint64_t code = source_->field(first_bit + *offset, bits_);
      std::memcpy(to + done * code_bytes(), &code, static_cast<std::size_t>(code_bytes()));
    }
  }
}

}  // namespace tile_verify::vectorised
