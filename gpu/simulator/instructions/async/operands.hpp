// What the asynchronous instructions share: addresses, mbarriers and waits.
#pragma once

#include "instructions/lanewise.hpp"
#include "machine/access.hpp"
#include "machine/cluster.hpp"

namespace tile_verify::ptx {

inline constexpr int kPieceBytes = 16;  // What the copy engine and the tensor cores move at once.

Slot generic_address(Instruction& in, std::size_t operand, StateSpace space);
inline Place place_in(const Warp& warp, Slot generic, int lane) {
  return place_of(StateSpace::Generic, warp[generic][lane]);
}
// Suspect bits in any source are a fault.
void use_as_addresses(Warp& warp, const Op& op, Mask lanes);

// Ends the launch unless a live mbarrier lies there.
Mbarrier& mbarrier_at(Warp& warp, Actor user, Place place);
// The same place in the shared memory of the cluster's block of that rank.
Place in_block_of_rank(Warp& warp, Actor user, Place place, std::uint64_t rank);

// Emits a loop of `poll`, until it has set its result in every lane.
void emit_wait(Instruction& in, Handler poll, std::int64_t immediate = 0, const Slots& sources = {});
// Sets a poll's result. Where it failed, the warp gives way to others, and the reason is kept in case it never ends.
void finish_poll(Warp& warp, const Op& op, Mask lanes, Mask passed, const Mbarrier* barrier,
                 std::string_view cause = {});

// The one value that all these lanes must give.
std::uint64_t uniform_value(Warp& warp, const Op& op, Slot slot, Mask lanes);

BlockId agent_in(std::optional<BlockId>& slot, Warp& warp, Agent kind);  // Makes it on its first use.

}  // namespace tile_verify::ptx
