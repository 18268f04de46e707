// The types of a tensor's codes.
#pragma once

#include <cstdint>

namespace tile_verify::device {

enum class Format : std::uint8_t { Unsigned, Signed, E2M1, E4M3, E5M2, E8M0, F16, BF16, F32, E4M3FNUZ, E5M2FNUZ };

struct Element {
  Format format = Format::F32;
  std::uint8_t bits = 32;
};

inline constexpr Element kU1{Format::Unsigned, 1};
inline constexpr Element kU2{Format::Unsigned, 2};
inline constexpr Element kU4{Format::Unsigned, 4};
inline constexpr Element kU8{Format::Unsigned, 8};
inline constexpr Element kU16{Format::Unsigned, 16};
inline constexpr Element kU32{Format::Unsigned, 32};
inline constexpr Element kI2{Format::Signed, 2};
inline constexpr Element kI4{Format::Signed, 4};
inline constexpr Element kI8{Format::Signed, 8};
inline constexpr Element kI16{Format::Signed, 16};
inline constexpr Element kI32{Format::Signed, 32};
inline constexpr Element kI64{Format::Signed, 64};  // In index tensors only.
inline constexpr Element kE2M1{Format::E2M1, 4};
inline constexpr Element kE4M3{Format::E4M3, 8};
inline constexpr Element kE5M2{Format::E5M2, 8};
inline constexpr Element kE4M3FNUZ{Format::E4M3FNUZ, 8};
inline constexpr Element kE5M2FNUZ{Format::E5M2FNUZ, 8};
inline constexpr Element kE8M0{Format::E8M0, 8};
inline constexpr Element kF16{Format::F16, 16};
inline constexpr Element kBF16{Format::BF16, 16};
inline constexpr Element kF32{Format::F32, 32};

}  // namespace tile_verify::device
