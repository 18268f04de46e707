#include "instructions/families.hpp"

namespace tile_verify::ptx {
namespace {

// "add", "min" and the like belong to two families, and the type decides.
void decode_by_type(Instruction& in) {
  for (const Mnemonic& each : is_float(element_of(in.last_type())) ? float_mnemonics() : integer_mnemonics()) {
    if (each.name == in.mnemonic()) return each.decode(in);
  }
}

std::unordered_map<std::string_view, Decode> all_mnemonics() {
  std::unordered_map<std::string_view, Decode> all;
  for (const auto family :
       {integer_mnemonics(),    bit_mnemonics(),        video_mnemonics(),      float_mnemonics(),
        comparison_mnemonics(), conversion_mnemonics(), memory_mnemonics(),     copy_mnemonics(),
        atomic_mnemonics(),     fence_mnemonics(),      warp_mnemonics(),       matrix_mnemonics(),
        mma_mnemonics(),        wmma_mnemonics(),       wgmma_mnemonics(),      tcgen05_mnemonics(),
        mbarrier_mnemonics(),   cluster_mnemonics(),    tensor_map_mnemonics(), system_mnemonics()}) {
    for (const Mnemonic& each : family) {
      if (!all.emplace(each.name, each.decode).second) all[each.name] = decode_by_type;
    }
  }
  return all;
}

}  // namespace

Decode family_of(std::string_view mnemonic) {
  static const std::unordered_map<std::string_view, Decode> all = all_mnemonics();
  const auto found = all.find(mnemonic);
  return found == all.end() ? nullptr : found->second;
}

Slot compute_each(Instruction& in, Type type, Rule rule, Slot result, const Slots& sources, Mode mode) {
  if (!is_pair(type)) return in.compute(rule, result, sources, mode);
  const int bits = bits_of(type) / 2;
  std::array<Slot, 2> halves{};
  for (int half = 0; half < 2; ++half) {
    Slots parts;
    for (const Slot source : sources) parts.push_back(field_of(in, in.temporary(bits), source, half * bits, bits));
    halves[half] = in.compute(rule, in.temporary(bits), parts, mode);
  }
  return joined(in, result, halves[0], halves[1], bits);
}

std::optional<Rounding> take_rounding(Instruction& in) {
  const auto which = in.take_one_of({"rn", "rz", "rm", "rp"});
  return which ? std::optional(static_cast<Rounding>(*which)) : std::nullopt;
}

}  // namespace tile_verify::ptx
