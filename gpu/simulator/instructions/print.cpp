// printf. CUDA's compiler packs its arguments in a buffer, each at a multiple of its size.
#include "instructions/lanewise.hpp"
#include "machine/access.hpp"

#include <fmt/printf.h>

#include <algorithm>

namespace tile_verify::ptx {
namespace printing {

constexpr std::size_t kLongestText = 1 << 16;
constexpr std::size_t kMostPrinted = 16 << 20;  // By one launch.
constexpr int kWidestField = 1 << 12;

class Printer {
 public:
  Printer(Warp& warp, const Op& op, int lane) : warp_(warp), op_(op), lane_(lane) {}

  // Returns the arguments that it took, as CUDA's printf does.
  int print() {
    const u64 format = value_at({StateSpace::Local, warp_[op_.source(1)][lane_]}, 8, true);
    if (format == 0) return -1;
    next_argument_ = value_at({StateSpace::Local, warp_[op_.source(2)][lane_]}, 8, true);
    const std::string text = text_at(warp_, op_, lane_, format, kLongestText);
    std::string& printed = warp_.machine.printed;
    for (rest_ = text; !rest_.empty();) {
      const std::string part = take("%") ? conversion() : std::string(1, take());
      if (printed.size() >= kMostPrinted) continue;
      printed += part;
      if (printed.size() >= kMostPrinted)
        printed += fmt::format("\n[the launch printed over {} bytes]\n", kMostPrinted);
    }
    return arguments_;
  }

 private:
  u64 value_at(Place place, int size, bool is_address) {
    const Actor actor = warp_.actor(lane_, op_);
    Datum datum;
    read(warp_, actor, place, size, datum);
    Findings& findings = warp_.machine.findings;
    if (is_address && datum.tainted != 0) findings.use(datum.taint_of(0, size, findings).origin, Use::Address, actor);
    return datum.value(0, size);
  }

  u64 argument(int size, bool is_address = false) {
    ++arguments_;
    next_argument_ = aligned_up(next_argument_, size) + size;
    return value_at(place_of(StateSpace::Generic, next_argument_ - size), size, is_address);
  }

  char take() {
    const char first = rest_.empty() ? '\0' : rest_[0];
    rest_.remove_prefix(rest_.empty() ? 0 : 1);
    return first;
  }
  bool is_next(std::string_view any) const { return !rest_.empty() && any.find(rest_[0]) != std::string_view::npos; }
  bool take(std::string_view any) { return is_next(any) && take() != '\0'; }

  int number() {
    int value = 0;
    if (take("*")) return std::clamp(static_cast<s32>(argument(4)), -kWidestField, kWidestField);
    while (is_next("0123456789")) value = std::min(10 * value + (take() - '0'), kWidestField);
    return value;
  }

  // After its "%". One that CUDA does not know is printed as it is.
  std::string conversion() {
    const std::string_view start = rest_;
    std::string format = "%";
    while (is_next("-+ #0")) format += take();
    if (const int width = number(); width != 0) format += std::to_string(width);
    if (const int precision = take(".") ? number() : -1; precision >= 0) format += fmt::format(".{}", precision);
    int bits = 32;
    while (is_next("hlzjt")) bits = take() == 'h' ? std::max(bits / 2, 8) : 64;
    const auto is = [letter = rest_.substr(0, 1)](std::string_view any) { return letter.find_first_of(any) == 0; };
    format += take();
    if (is("%")) return "%";
    if (is("di")) return fmt::sprintf(format, static_cast<s64>(extended(argument(std::max(bits / 8, 4)), bits, true)));
    if (is("ouxX")) return fmt::sprintf(format, argument(std::max(bits / 8, 4)) & low_bits(bits));
    if (is("c")) return fmt::sprintf(format, static_cast<char>(argument(4)));
    if (is("eEfFgGaA")) return fmt::sprintf(format, std::bit_cast<double>(argument(8)));
    if (!is("sp")) return "%" + std::string(start.substr(0, start.size() - rest_.size()));
    const u64 pointer = argument(8, is("s"));
    format.back() = 's';
    if (is("p")) return fmt::sprintf(format, pointer == 0 ? "(nil)" : fmt::format("{:#x}", pointer));
    return fmt::sprintf(format, pointer == 0 ? "(null)" : text_at(warp_, op_, lane_, pointer, kLongestText));
  }

  Warp& warp_;
  const Op& op_;
  int lane_;
  std::string_view rest_;  // Of the format.
  u64 next_argument_ = 0;
  int arguments_ = 0;
};

}  // namespace printing

std::string text_at(Warp& warp, const Op& op, int lane, std::uint64_t address, std::size_t longest) {
  std::string text;
  while (text.size() < longest) {
    Datum byte;
    read(warp, warp.actor(lane, op), place_of(StateSpace::Generic, address + text.size()), 1, byte);
    if (byte.bytes[0] == 0) break;
    text += static_cast<char>(byte.bytes[0]);
  }
  return text;
}

void print(Warp& warp, const Op& op, Mask lanes) {
  for (const int lane : LanesOf{lanes}) {
    Datum count;
    count.set(0, 4, printing::Printer(warp, op, lane).print(), {});
    write(warp, warp.actor(lane, op), {StateSpace::Local, warp[op.source(0)][lane]}, 4, count);
  }
}

}  // namespace tile_verify::ptx
