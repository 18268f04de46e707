// What the host does to global memory, checked as a kernel's accesses are.
#pragma once

#include <set>

#include "memory/address_space.hpp"

namespace tile_verify::simulator {

// All that outlives a launch.
struct Device {
  Gpu gpu;
  AddressSpace memory;
  Streams streams;
  std::vector<Finding> findings;
  std::set<const ptx::Program*> unfit_for_threads;  // A try has failed, so another would waste time.
};

// One call. Each step returns false, with a finding, unless its range lies in live memory.
class Transfer {
 public:
  Transfer(Device& device, Call call, std::string what);

  bool upload(Address to, std::span<const std::uint8_t> bytes);
  bool download(std::span<std::uint8_t> into, Address from, Purpose purpose);
  bool copy(Address to, Address from, std::uint64_t size);
  bool fill(Range range, std::span<const std::uint8_t> pattern);
  bool visit(std::span<const Range> ranges, Touch how);
  void free(Area& area);

 private:
  bool is_live(Range range, FaultKind otherwise);
  template <class Action>
  void for_pages(Range range, const Action& action);
  void write(Area& area, Page& page, Range part, const std::uint8_t* bytes);
  void touch(Area& area, Page& page, Range part, Touch how, const std::uint8_t* bytes = nullptr);
  void visit_page(Area& area, Page& page, const PageSet& touched, Touch how);
  void check_whole(Area& area);
  void report_race(const Area& area, Range part, const Footprint& rival);
  Finding& report(FaultKind kind, const Area* area, Range range, std::string_view detail);

  Device& device_;
  const Work& work_;
  bool has_raced_ = false;
};

// Such as "the kernel scale wrote there on another stream, and nothing orders the two".
std::string describe_rival(const Work& work, Touch touch);

}  // namespace tile_verify::simulator
