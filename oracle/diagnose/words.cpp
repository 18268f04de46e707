#include "diagnose/words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "case/outputs.hpp"
#include "model/floats.hpp"
#include "model/text.hpp"
#include "support/text.hpp"

namespace tile_verify::diagnosis {

std::string_view name_of(OutputType type) {
  constexpr auto kNames = std::to_array<std::string_view>({"f32", "f16", "bf16", "code"});
  return kNames.at(static_cast<std::size_t>(type));
}

std::string number_text(float value) { return std::isnan(value) ? "NaN" : fmt::format("{}", value); }

std::string hex_text(std::uint32_t code, int bits) { return fmt::format("0x{:0{}X}", code, (bits + 3) / 4); }

std::uint32_t unwritten_bits(const Case& c) {
  return kUnwrittenByte * 0x01010101U >> (32 - 8 * output_element_bytes(c));
}

std::string element_text(const Case& c, std::uint32_t bits) {
  const std::string hex = hex_text(bits, 8 * output_element_bytes(c));
  if (bits == unwritten_bits(c)) return hex + (output_element_bytes(c) == 1 ? " (or unwritten)" : " (unwritten)");
  if (c.output.type == OutputType::Code) return fmt::format("{} ({})", hex, bits);
  return fmt::format("{} ({})", hex, number_text(model::output_value(c.output.type, bits)));
}

std::string output_text(const Case& c, const Coords& x) {
  return (has_named_outputs(c) ? c.output.name : "out") + "[" + model::cell_text(c.space, x) + "]";
}

std::string byte_text(const Case& c, const Tensor& tensor, Index index) {
  const int bits = bits_of(tensor.type);
  const Index first = index * bits;
  std::string byte = fmt::format("{} byte {}", c.buffer(tensor.buffer).name, count_text(first / 8));
  if (bits >= 8) return byte;
  if (bits == 1) return fmt::format("{}, bit {}", byte, first % 8);
  return fmt::format("{}, bits {}-{}", byte, first % 8, first % 8 + bits - 1);
}

std::string worker_name(const Case& c, const Worker& worker) {
  const auto any_level = [&](auto test) { return std::ranges::any_of(c.levels, test); };
  const bool planes = any_level([](const Level& level) { return level.scope == Scope::Plane || level.launch; });
  const bool units = any_level([](const Level& level) { return level.scope == Scope::Unit; });
  std::string name = fmt::format("cube ({}, {}, {})", worker.cube[0], worker.cube[1], worker.cube[2]);
  if (planes || worker.plane != 0) name += fmt::format(" plane {}", worker.plane);
  if (units || worker.unit != 0) name += fmt::format(" unit {}", worker.unit);
  return name;
}

std::string ranges_text(std::span<const Index> rising, std::size_t most_ranges) {
  std::vector<std::string> ranges;
  std::size_t first = 0;
  while (first < rising.size() && ranges.size() < most_ranges) {
    std::size_t last = first;
    while (last + 1 < rising.size() && rising[last + 1] == rising[last] + 1) ++last;
    ranges.push_back(last == first ? std::to_string(rising[first]) : fmt::format("{}-{}", rising[first], rising[last]));
    first = last + 1;
  }
  if (first < rising.size()) ranges.push_back(fmt::format("... {}", rising.back()));
  return joined(ranges, ", ");
}

namespace {

std::string overshoot_text(const Access& access) {
  const std::string size = count_text(access.buffer_size, "byte");
  if (access.offset < 0) return ", before its start";
  const Index gap = access.offset - access.buffer_size;
  if (gap > 0) return fmt::format(", {} past the end of its {}", count_text(gap), size);
  if (gap == 0) return ", just past the end of its " + size;
  return gap + access.bytes > 0 ? fmt::format(", the last {} past the end of its {}", gap + access.bytes, size) : "";
}

}  // namespace

std::string access_text(const Access& access) {
  const std::string bytes = count_text(access.bytes, "byte");
  if (access.buffer.empty()) return bytes + " near no buffer";
  return fmt::format("{} at {} byte {}{}", bytes, access.buffer, count_text(access.offset), overshoot_text(access));
}

std::string actor_text(const Fault& fault) {
  std::vector<std::string> parts;
  if (!fault.source.empty()) parts.push_back(fault.source);
  if (fault.thread)
    parts.push_back(fmt::format("block ({}) thread ({})", fmt::join(fault.thread->block, ", "),
                                fmt::join(fault.thread->thread, ", ")));
  return joined(parts, ", ");
}

}  // namespace tile_verify::diagnosis
