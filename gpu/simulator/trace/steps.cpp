#include "trace/steps.hpp"

#include "instructions/rounding.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tile_verify::ptx {
namespace {

bool is_one_of(std::string_view opcode, std::initializer_list<std::string_view> mnemonics) {
  return std::ranges::find(mnemonics, opcode.substr(0, opcode.find('.'))) != mnemonics.end();
}

bool has_modifier(std::string_view opcode, std::string_view modifier) { return opcode.find(modifier) != opcode.npos; }

struct Types {
  Type result = Type::B32;
  Type source = Type::B32;
};

Types types_of(std::string_view opcode) {
  std::vector<Type> named;
  for (std::size_t dot = opcode.find('.'); dot != opcode.npos;) {
    const std::size_t next = opcode.find('.', dot + 1);
    if (const auto type = type_named(opcode.substr(dot + 1, next - dot - 1))) named.push_back(*type);
    dot = next;
  }
  if (named.empty()) return {};
  if (is_one_of(opcode, {"setp", "testp"})) return {Type::U32, named.back()};
  if (has_modifier(opcode, ".wide")) return {is_signed(named[0]) ? Type::S64 : Type::U64, named[0]};
  return {named.front(), named.back()};
}

std::string value_text(Type type, u64 bits) {
  if (is_pair(type)) {
    const Type element = element_of(type);
    return fmt::format("({}, {})", value_text(element, bits), value_text(element, bits >> bits_of(type) / 2));
  }
  if (type == Type::F64) return fmt::format("{}", std::bit_cast<double>(bits));
  if (is_float(type) && type != Type::TF32 && type != Type::UE8M0) {
    return fmt::format("{}", static_cast<float>(widened(format_of(type), bits)));
  }
  if (is_signed(type)) return fmt::format("{}", static_cast<s64>(extended(bits, bits_of(type), true)));
  bits &= low_bits(bits_of(type));
  return bits < 10 || (is_integer(type) && !is_untyped(type) && bits >> 32 == 0) ? fmt::format("{}", bits)
                                                                                 : fmt::format("{:#x}", bits);
}

int operand_count(std::string_view opcode) {
  if (is_one_of(opcode, {"fma", "mad", "selp", "prmt", "lop3", "bfe", "shf", "dp4a"})) return 3;
  if (is_one_of(opcode, {"add", "sub", "mul", "div", "min", "max", "and", "or", "xor", "shl", "shr", "setp"})) return 2;
  return is_one_of(opcode, {"cvt", "ex2", "lg2", "rcp", "sqrt", "rsqrt", "tanh", "abs", "not"}) ? 1 : 0;
}

bool is_whole_instruction(const Op& op) { return op.rule.compute && (&op)[1].site != op.site; }

}  // namespace

std::uint64_t bits_needed(const TraceNode& node, std::string_view opcode, int input, std::uint64_t wanted) {
  constexpr u64 kAll = ~u64{0};
  using enum TraceNode::Kind;
  if (wanted == 0) return 0;
  const std::optional<int> byte = byte_of(node.inputs[input]);
  if (node.kind == Bytes && input == 0) {
    const u64 part = wanted >> 8 * node.at & low_bits(u64{8} * node.size);
    return part == 0 ? 0 : byte ? part << 8 * *byte : kAll;
  }
  if (byte) return u64{0xFF} << 8 * *byte;
  if (node.kind == Bytes || node.kind == Store) return wanted;
  if (node.kind == Execute && is_one_of(opcode, {"ld", "ldu", "shfl"})) {
    const Type type = types_of(opcode).result;
    return wanted | (is_signed(type) && wanted > low_bits(bits_of(type)) ? u64{1} << (bits_of(type) - 1) : 0);
  }
  if (node.kind != Compute) return kAll;
  const Op& op = *node.op;
  wanted &= low_bits(op.result_bits);
  if (op.rule.flow == Flow::Upward) return low_bits(std::bit_width(wanted));
  if (op.rule.flow == Flow::Whole) return wanted == 0 ? 0 : kAll;
  // Each lane tries one bit.
  u64 needed = 0;
  for (const int half : {0, kWarpSize}) {
    std::array<Lanes, 3> sources;
    for (int s = 0; s < 3; ++s) sources[s].fill(node.operands[s]);
    for (int lane = 0; lane < kWarpSize; ++lane) sources[input][lane] ^= u64{1} << (half + lane);
    Lanes results;
    op.rule.compute(results, sources[0], sources[1], sources[2], kAllLanes, op.mode);
    for (int lane = 0; lane < kWarpSize; ++lane)
      needed |= u64{((results[lane] ^ node.value) & wanted) != 0} << (half + lane);
  }
  return needed;
}

bool is_times_zero(const TraceNode& node, std::string_view opcode, int input) {
  if (node.kind != TraceNode::Kind::Compute || input > 1 || !is_one_of(opcode, {"mul", "fma"})) return false;
  if (!is_float(node.op->mode.type) || node.op->rule.flow != Flow::Whole) return false;
  const FloatFormat format = format_of(node.op->mode.type);
  return widened(format, node.operands[1 - input]) == 0 && std::isfinite(widened(format, node.operands[input]));
}

bool adds_nothing(const TraceNode& node, std::string_view opcode, int input) {
  if (node.kind != TraceNode::Kind::Compute || !is_one_of(opcode, {"add", "fma"}) || node.value == 0) return false;
  if (!is_float(node.op->mode.type) || node.op->rule.flow != Flow::Whole) return false;
  if (opcode.starts_with("fma") && input < 2) return is_times_zero(node, opcode, 0) || is_times_zero(node, opcode, 1);
  return widened(format_of(node.op->mode.type), node.operands[input]) == 0;
}

bool leaves_the_finite(const TraceNode& node, std::string_view opcode) {
  const auto [result, source] = types_of(opcode);
  const auto is_plain = [](Type type) {
    return type == Type::F16 || type == Type::BF16 || type == Type::F32 || type == Type::F64;
  };
  if (node.kind != TraceNode::Kind::Compute || !is_plain(result) || !is_plain(source)) return false;
  if (!is_whole_instruction(*node.op) || operand_count(opcode) == 0 || node.steering != 0) return false;
  const double value = widened(format_of(result), node.value);
  return !std::isfinite(value) &&
         std::ranges::all_of(std::span(node.operands).first(operand_count(opcode)),
                             [&, format = format_of(source)](u64 bits) {
                               const double operand = widened(format, bits);
                               return std::isnan(value) ? !std::isnan(operand) : std::isfinite(operand) && operand != 0;
                             });
}

Overflow overflow_of(const TraceNode& node, std::string_view opcode) {
  if (node.kind != TraceNode::Kind::Compute) return Overflow::None;
  const auto [result, source] = types_of(opcode);
  if (!is_integer(result) || !is_integer(source) || is_pair(result) || bits_of(result) > 32) return Overflow::None;
  if (has_modifier(opcode, ".hi") || has_modifier(opcode, ".sat") || !node.op->starts_instruction)
    return Overflow::None;
  const auto fits = [&, result_bits = bits_of(result), source_bits = bits_of(source)](bool as_signed) {
    std::array<__int128_t, 3> x{};
    for (int s = 0; s < 3; ++s) x[s] = static_cast<s64>(extended(node.operands[s], source_bits, as_signed));
    const __int128_t exact = is_one_of(opcode, {"add"})          ? x[0] + x[1]
                             : is_one_of(opcode, {"sub"})        ? x[0] - x[1]
                             : is_one_of(opcode, {"mul", "mad"}) ? x[0] * x[1] + x[2]
                             : is_one_of(opcode, {"shl"}) ? x[0] * (s64{1} << std::min<u32>(node.operands[1], 32))
                                                          : x[0];
    return exact == static_cast<s64>(extended(node.value, result_bits, as_signed));
  };
  if (!is_one_of(opcode, {"add", "sub", "mul", "mad", "shl", "cvt"}) || fits(true)) return Overflow::None;
  return fits(false) ? Overflow::IfSigned : Overflow::Always;
}

bool widens_a_negative(const TraceNode& node, std::string_view opcode) {
  if (node.kind != TraceNode::Kind::Compute || !is_one_of(opcode, {"cvt", "mul", "mad"})) return false;
  const auto [result, source] = types_of(opcode);
  if (!is_integer(result) || !is_integer(source) || !is_signed(source) || bits_of(result) <= bits_of(source))
    return false;
  return ((node.operands[0] | node.operands[1]) >> (bits_of(source) - 1) & 1) != 0;
}

std::string step_text(const TraceNode& node, std::string_view opcode) {
  const bool computes = node.kind == TraceNode::Kind::Compute;
  if (computes ? !is_whole_instruction(*node.op) : node.kind != TraceNode::Kind::Execute) return {};
  if (is_one_of(opcode, {"mov", "cvta", "ld", "ldu", "ldmatrix", "shfl"})) return {};
  const auto [result, source] = types_of(opcode);
  // The operands of an instruction that took several steps are not those of its last. A comparison may swap integers.
  const bool has_operands = computes && !is_pair(result) &&
                            (is_one_of(opcode, {"setp"}) ? node.op->starts_instruction && is_float(source)
                                                         : node.op->starts_instruction || is_float(source));
  std::vector<std::string> operands;
  for (int s = 0; has_operands && s < operand_count(opcode); ++s) {
    const bool is_count = node.steers(s);
    const Type type = is_count ? Type::U32 : s == 2 && has_modifier(opcode, ".wide") ? result : source;
    operands.push_back(
        value_text(type, is_count && is_one_of(opcode, {"selp"}) ? node.operands[s] & 1 : node.operands[s]));
  }
  const std::string list = operands.empty() ? "" : fmt::format("({})", fmt::join(operands, ", "));
  return fmt::format("{}{} = {}", opcode, list, value_text(result, node.value));
}

}  // namespace tile_verify::ptx
