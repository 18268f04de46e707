// The decoders of the instruction families, and the few operations that they share.
#pragma once

#include "decode/instruction.hpp"

namespace tile_verify::ptx {

using Decode = void (*)(Instruction&);

struct Mnemonic {
  std::string_view name;
  Decode decode;
};

Decode family_of(std::string_view mnemonic);  // Null for one that is not implemented.

std::span<const Mnemonic> integer_mnemonics();
std::span<const Mnemonic> bit_mnemonics();
std::span<const Mnemonic> video_mnemonics();
std::span<const Mnemonic> float_mnemonics();
std::span<const Mnemonic> comparison_mnemonics();
std::span<const Mnemonic> conversion_mnemonics();
std::span<const Mnemonic> memory_mnemonics();
std::span<const Mnemonic> copy_mnemonics();
std::span<const Mnemonic> atomic_mnemonics();
std::span<const Mnemonic> fence_mnemonics();
std::span<const Mnemonic> warp_mnemonics();
std::span<const Mnemonic> matrix_mnemonics();
std::span<const Mnemonic> mma_mnemonics();
std::span<const Mnemonic> wmma_mnemonics();
std::span<const Mnemonic> wgmma_mnemonics();
std::span<const Mnemonic> tcgen05_mnemonics();
std::span<const Mnemonic> mbarrier_mnemonics();
std::span<const Mnemonic> cluster_mnemonics();
std::span<const Mnemonic> tensor_map_mnemonics();
std::span<const Mnemonic> system_mnemonics();

// These emit operations, and return the register that holds the answer.
Slot copy_to(Instruction& in, Slot result, Slot value);
Slot logical_not(Instruction& in, Slot predicate);
Slot equals(Instruction& in, Slot value, std::uint64_t constant, Type type);
Slot sum_of(Instruction& in, Slot a, Slot b);
Slot field_of(Instruction& in, Slot result, Slot value, int position, int bits);
Slot joined(Instruction& in, Slot result, Slot low, Slot high, int bits_of_each);
Slot special_register(Instruction& in, std::string_view name);
// Applies the rule to each half of a pair, or just applies it.
Slot compute_each(Instruction& in, Type type, Rule rule, Slot result, const Slots& sources, Mode mode);

// Forms whose mnemonic is another family's.
void decode_pack(Instruction& in);                  // cvt.pack
void decode_bulk(Instruction& in);                  // cp.async.bulk and cp.reduce.async.bulk
void decode_async_store(Instruction& in);           // st.async and red.async
void decode_arrival_after_copies(Instruction& in);  // cp.async.mbarrier
void decode_cluster_barrier(Instruction& in);       // barrier.cluster

// An atomic's new value. `variant` counts add, min, max, and, or, xor, inc, dec, exch and cas.
std::uint64_t combined(Mode mode, std::uint64_t old, std::uint64_t b, std::uint64_t c = 0);

std::optional<Rounding> take_rounding(Instruction& in);
// Takes ".and", ".or" or ".xor".
std::optional<Rule> take_logic(Instruction& in);
// Takes such as ".acquire.gpu" or ".volatile". Without any, it gives `otherwise`.
Order take_order(Instruction& in, Order otherwise = {});
// Hints for caches change no result. Returns the operands that they add.
std::size_t take_cache_hints(Instruction& in);
// Emits an access whose first source is the address's base.
Op& emit_access(Instruction& in, Handler run, const Address& address, const Slots& results, Slots sources,
                Mode mode = {});

bool is_special_register(std::string_view name);
bool is_reserved_register(std::string_view name);  // One of PTX's own that is not implemented.
// For assert and printf. Returns false for any other external function.
bool call_system(Instruction& in, std::string_view function, std::span<const Symbol> arguments);

namespace matrix {
void require_whole_warp(Warp& warp, const Op& op, Mask lanes);
}

// Its sources are the local addresses of vprintf's result, format and arguments.
void print(Warp& warp, const Op& op, Mask lanes);
std::string text_at(Warp& warp, const Op& op, int lane, std::uint64_t address, std::size_t longest);
void note_remark(Warp& warp, const Op& op, Mask lanes);
void trap(Warp& warp, const Op& op, Mask lanes);

}  // namespace tile_verify::ptx
