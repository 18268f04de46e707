#include "campaign/digest.hpp"

#include <bit>
#include <cstring>

#include "case/outputs.hpp"
#include "expect/compare.hpp"
#include "expect/compared_output.hpp"

namespace tile_verify {
namespace {

struct Hash {
  std::uint64_t state = 0x243F6A8885A308D3;
  void add(auto number) { state = std::rotl(state ^ static_cast<std::uint64_t>(number), 23) * 0x9E3779B97F4A7C15; }
};

template <class Element>
auto canonical_element(OutputType type, const Bytes& bytes, std::size_t offset) {
  Element bits = 0;
  std::memcpy(&bits, &bytes[offset], sizeof bits);
  return is_nan(type, bits) ? ~Element{0} : bits;
}

// Of a sparse output, the elements that changed, since backends cut their pieces differently.
template <class Element>
void add_elements(Hash& hash, const Case& c, const Observed& observed) {
  const OutputType type = c.output.type;
  for (std::size_t offset = 0; offset < observed.output.size(); offset += sizeof(Element))
    hash.add(canonical_element<Element>(type, observed.output, offset));
  if (observed.pieces.empty()) return;
  const Buffer initial = initial_output(c);
  for (const Patch& piece : observed.pieces[0]) {
    Bytes before(piece.bytes.size());
    initial.read(piece.offset, before);
    for (std::size_t offset = 0; offset + sizeof(Element) <= before.size(); offset += sizeof(Element)) {
      const auto bits = canonical_element<Element>(type, piece.bytes, offset);
      if (bits == canonical_element<Element>(type, before, offset)) continue;
      hash.add(piece.offset + static_cast<Index>(offset));
      hash.add(bits);
    }
  }
}

void add_output(Hash& hash, const Case& c, const Observed& observed) {
  switch (output_element_bytes(c)) {
    case 1: return add_elements<std::uint8_t>(hash, c, observed);
    case 2: return add_elements<std::uint16_t>(hash, c, observed);
    default: return add_elements<std::uint32_t>(hash, c, observed);
  }
}

}  // namespace

std::uint64_t digest_of(Index index, const Case& c, const Observed& observed) {
  Hash hash;
  hash.add(index);
  if (observed.pieces.empty()) {
    add_output(hash, c, observed);
  } else {
    for (const OutputRun& run : split_by_output(c, observed)) add_output(hash, run.single, run.observed);
  }
  if (!observed.trace) return hash.state;
  for (const auto& [worker, leaf] : observed.trace->visits) {
    for (std::uint32_t id : {worker.cube[0], worker.cube[1], worker.cube[2], worker.plane, worker.unit}) hash.add(id);
    for (AxisId axis : c.space.ids()) hash.add(leaf[axis]);
  }
  return hash.state;
}

}  // namespace tile_verify
