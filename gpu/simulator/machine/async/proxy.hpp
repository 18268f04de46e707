// Bulk copies and tensor cores read shared memory by another path, the async proxy. They see a thread's own store only
// after a fence.proxy.async.
#pragma once

#include "machine/datum.hpp"

namespace tile_verify::ptx {

class ProxyWatch {
 public:
  void start(std::uint64_t bytes) { stores_.assign(bytes / kWordBytes, {}); }  // 0 where nothing reads by that path.
  bool is_on() const { return !stores_.empty(); }

  // A copy needs no fence. Nor does a cp.async, since Triton feeds wgmma from those without one.
  void note_write(const Clock& clock, BlockId maker, Actor actor, std::uint64_t at, int size) {
    const Store store{actor, clock.now(), !clock.is_copier(maker)};
    for (std::uint64_t word = at / kWordBytes; word * kWordBytes < at + size; ++word) stores_[word] = store;
  }
  // Bytes that no fence covers become suspect.
  void check_read(Warp& warp, Actor reader, const Location& at, Datum& into) const;

 private:
  struct Store {
    Actor storer;
    Time time = 0;
    bool is_set = false;
  };

  std::vector<Store> stores_;  // Each word's last.
};

}  // namespace tile_verify::ptx
