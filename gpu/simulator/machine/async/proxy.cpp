#include "machine/async/proxy.hpp"

#include "machine/warp.hpp"

namespace tile_verify::ptx {

void ProxyWatch::check_read(Warp& warp, Actor reader, const Location& at, Datum& into) const {
  for (int byte = 0; byte < at.spot.bytes; byte += kWordBytes) {
    const auto& [storer, time, is_set] = stores_[(at.at + byte) / kWordBytes];
    if (!is_set || into.is_tainted(byte)) continue;
    const Knowledge* fenced = warp.views.proxied(static_cast<int>(reader.thread % kWarpSize));
    const Mask lane = lane_bit(static_cast<int>(storer.thread % kWarpSize));
    if (fenced && fenced->unknown(storer.block, storer.thread / kWarpSize, lane, time) == 0) continue;
    Findings& findings = warp.machine.findings;
    const Origin origin = findings.suspect_race(FaultKind::SharedRace, reader, at.spot,
                                                {storer, "wrote there, with no fence.proxy.async between"});
    add_suspicion(into, static_cast<std::uint32_t>(low_bits(std::min(at.spot.bytes, kWordBytes)) << byte), origin,
                  findings);
  }
}

}  // namespace tile_verify::ptx
