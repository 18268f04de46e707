// Traps, and the calls behind assert and printf.
#include "instructions/lanewise.hpp"
#include "machine/access.hpp"
#include "machine/block.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tile_verify::ptx {
namespace runtime {

constexpr int kLongestMessage = 400;

u64 read_value(Warp& warp, Actor actor, Place place, int size) {
  Datum datum;
  read(warp, actor, place, size, datum);
  return datum.value(0, size);
}

// Its sources are the local addresses of __assertfail's message, file and line.
void fail_assertion(Warp& warp, const Op& op, Mask lanes) {
  const Actor actor = warp.actor(first_lane(lanes), op);
  const auto argument = [&](int i, int size) {
    return read_value(warp, actor, {StateSpace::Local, warp[op.source(i)][0]}, size);
  };
  const auto text = [&](int i) {
    std::string found = text_at(warp, op, first_lane(lanes), argument(i, 8), kLongestMessage);
    std::ranges::replace_if(found, [](char c) { return c < ' ' || c > '~'; }, '?');
    return found;
  };
  const std::string file = text(1);
  warp.machine.findings.end_launch(
      FaultKind::Trap, actor,
      fmt::format("the assertion `{}` failed ({}:{})", text(0), file.substr(file.rfind('/') + 1), argument(2, 4)));
}

void decode_trap(Instruction& in) {
  in.expect_operands(0);
  in.execute(trap, {}, {});
}

constexpr Mnemonic kMnemonics[] = {{"trap", decode_trap}, {"brkpt", decode_trap}};

}  // namespace runtime

std::span<const Mnemonic> system_mnemonics() { return runtime::kMnemonics; }

bool call_system(Instruction& in, std::string_view function, std::span<const Symbol> arguments) {
  const auto address = [&](std::size_t i) { return in.constant(arguments[i].address); };
  if (function == "__assertfail" && arguments.size() == 5) {
    in.execute(runtime::fail_assertion, {}, {address(0), address(1), address(2)});
    return true;
  }
  if (function != "vprintf" || arguments.size() != 3) return false;
  in.execute(print, {}, {address(0), address(1), address(2)});
  return true;
}

void note_remark(Warp& warp, const Op& op, Mask /*lanes*/) { warp.machine.remarked[op.immediate] = true; }

void trap(Warp& warp, const Op& op, Mask lanes) {
  warp.machine.findings.end_launch(FaultKind::Trap, warp.actor(first_lane(lanes), op), {});
}

}  // namespace tile_verify::ptx
