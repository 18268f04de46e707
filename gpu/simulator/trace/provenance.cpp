// Where a walk starts: at some bytes of memory, or at the address of a fault.
#include "trace/walk.hpp"

namespace tile_verify::ptx {

Provenance Tracer::of_memory(simulator::Address address, int size, std::uint8_t bits,
                             simulator::AddressSpace& memory) const {
  Walk walk(*this, memory);
  std::uint32_t store = 0;
  for (int byte = 0; byte < size; ++byte) {
    const auto written = stores_.find(address + byte);
    if (written == stores_.end()) continue;
    walk.want(written->second, std::uint64_t{bits} << 8 * *byte_of(written->second));
    store = std::max(store, node_of(written->second));
  }
  for (const TracedLaunch& launch : launches_) {
    const std::vector<Site>& sites = launch.kernel.program().sites;
    for (std::uint32_t site = 0; site < sites.size(); ++site) {
      const GlobalAccess access = global_access_of(sites[site].opcode);
      if (access == GlobalAccess::None) continue;
      const auto made = launch.addresses.find(site);
      const simulator::Area* area = made == launch.addresses.end() ? nullptr : area_at(memory, made->second);
      walk.add_guards(area ? area->name : "", access == GlobalAccess::Store, walk.guards_of(launch)[site]);
    }
  }
  if (store != 0) return std::move(walk).of_value(store);
  const simulator::Area* area = area_at(memory, address);
  const std::optional<simulator::Address> nearest = area != nullptr ? nearest_stored(address, *area) : std::nullopt;
  if (!nearest) return std::move(walk).of_nothing(0, 0);
  return std::move(walk).of_nothing(node_of(stores_.at(*nearest)), static_cast<Index>(*nearest - area->address));
}

Provenance Tracer::of_address(const Fault& fault, simulator::AddressSpace& memory) const {
  const TracedLaunch& launch = launches_.back();
  const Program& program = launch.kernel.program();
  const auto noted = std::ranges::find_if(faults_, [&](const FaultyAccess& each) {
    return fault.access && each.offset == fault.access->offset && thread_id(launch.shape, each.actor) == fault.thread &&
           program.source_of(each.actor.site) == fault.source;
  });
  Walk walk(*this, memory);
  if (noted != faults_.end()) walk.want(noted->address, ~std::uint64_t{0});
  std::vector<std::string> ordering;
  // A block that runs alone may not race. Then only the lines are known: those of its thread's like accesses.
  for (std::uint32_t site = 0; site < program.sites.size(); ++site) {
    if (!fault.detail.starts_with(program.sites[site].opcode) || program.source_of(site) != fault.source) continue;
    walk.add_guards(fault.access ? fault.access->buffer : "", false, walk.guards_of(launch)[site]);
    ordering = ordering_near(program, site);
    const auto address = watched_addresses_.find(site);
    if (noted == faults_.end() && address != watched_addresses_.end()) walk.want(address->second, ~std::uint64_t{0});
  }
  Provenance found = std::move(walk).of_address();
  found.ordering = std::move(ordering);
  if (!fault.access) found.partings = partings_;
  if (noted != faults_.end()) return found;
  for (const Provenance::Load& load : std::exchange(found.loads, {})) found.path |= load.address;
  found.last_steps.clear();
  return found;
}

}  // namespace tile_verify::ptx
