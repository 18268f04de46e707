// How a diagnosis spells numbers, cells and places in a buffer.
#pragma once

#include <tile_verify/result.hpp>

#include <span>
#include <string>

namespace tile_verify::diagnosis {

std::string_view name_of(OutputType type);

// The shortest text that reads back as this f32; "-0", "inf" and "NaN" too.
std::string number_text(float value);

// "0x3F", with as many digits as `bits` need.
std::string hex_text(std::uint32_t code, int bits);

// An element that nothing was written to.
std::uint32_t unwritten_bits(const Case& c);

// "0x3F80 (1)", or "0xA5A5 (unwritten)".
std::string element_text(const Case& c, std::uint32_t bits);

// "out[b=0, s=2, d=0]"
std::string output_text(const Case& c, const Coords& x);

// "pool byte 12", or "pool byte 12, bits 4-7".
std::string byte_text(const Case& c, const Tensor& tensor, Index index);

// "4 bytes at table byte 32, just past the end of its 32 bytes"
std::string access_text(const Access& access);

// "gather.cu:41, block (1, 0, 0) thread (3, 0, 0)", or as much of that as is known.
std::string actor_text(const Fault& fault);

// "cube (1, 0, 0) plane 2", without the scopes that no level deals to.
std::string worker_name(const Case& c, const Worker& worker);

// "0, 2-5, 9, ..." for rising numbers.
std::string ranges_text(std::span<const Index> rising, std::size_t most_ranges = 6);

}  // namespace tile_verify::diagnosis
