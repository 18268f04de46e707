// Loads and stores.
#include "instructions/lanewise.hpp"
#include "machine/access.hpp"
#include "trace/tracer.hpp"

namespace tile_verify::ptx {
namespace memory {

template <class T>
u64 element_at(const u8* bytes, std::size_t index) {
  T value;
  std::memcpy(&value, bytes + index * sizeof(T), sizeof(T));
  return to_lane(value);
}

template <class T>
[[gnu::noinline]] void load_checked(Warp& warp, const Op& op, int lane, Place place) {
  constexpr int kSize = sizeof(T);
  Datum datum;
  read(warp, warp.actor(lane, op), place, kSize * op.result_count, datum, {op.order});
  for (int i = 0; i < op.result_count; ++i) {
    Tracer* tracer = warp.machine.tracer;
    Taint taint =
        tracer ? tracer->assemble(datum, i * kSize, kSize) : datum.taint_of(i * kSize, kSize, warp.machine.findings);
    taint.bits = to_lane(static_cast<T>(taint.bits)) & low_bits(op.result_bits);
    warp.put(op.result(i), lane, element_at<T>(datum.bytes.data(), i), taint);
  }
}

[[gnu::noinline]] void store_checked(Warp& warp, const Op& op, int lane, int size) {
  const int count = op.source_count - 1;
  Datum datum;
  for (int i = 0; i < count; ++i) {
    datum.set(i * size, size, warp[op.source(i + 1)][lane], warp.taint(op.source(i + 1), lane));
  }
  if (warp.machine.tracer) Tracer::split(datum, size);
  write(warp, warp.actor(lane, op), place_of(op, warp[op.source(0)][lane]), count * size, datum, {op.order});
}

template <class T>
void broadcast(Warp& warp, const Op& op, const u8* bytes, Mask lanes) {
  for (int i = 0; i < op.result_count; ++i) {
    const u64 value = element_at<T>(bytes, i);
    Lanes& result = warp.writable(op.result(i));
    for_lanes(lanes, [&](int lane) { result[lane] = value; });
    warp.clear_taint(op.result(i), lanes);
  }
}

// These two serve any lanes that share a local address. They decline an access that needs a closer look.
template <class T>
bool load_local(Warp& warp, const Op& op, u64 address, Mask lanes) {
  const int size = op.result_count * int{sizeof(T)};
  const u64 storage = warp.local.storage_of(address, size);
  if (storage == kNoStorage || !warp.local.is_known<sizeof(T)>(storage, op.result_count, lanes)) return false;
  for (int i = 0; i < op.result_count; ++i) {
    const u64 at = storage + i * sizeof(T);
    const Lanes& words = warp.local.word_at(at);
    Lanes& result = warp.writable(op.result(i));
    for_lanes(lanes, [&](int lane) { result[lane] = to_lane(static_cast<T>(words[lane] >> at % 8 * 8)); });
    warp.clear_taint(op.result(i), lanes);
  }
  return true;
}

template <class T>
bool store_local(Warp& warp, const Op& op, u64 address, Mask lanes) {
  const int count = op.source_count - 1;
  const u64 storage = warp.local.storage_of(address, count * int{sizeof(T)});
  if (storage == kNoStorage) return false;
  for (int i = 0; i < count; ++i) {
    const u64 at = storage + i * sizeof(T);
    const u64 shift = sizeof(T) == 8 ? 0 : at % 8 * 8;
    const u64 field = low_bits(kBits<T>) << shift;
    const Lanes& values = warp[op.source(i + 1)];
    Lanes& words = warp.local.word_at(at);
    for_lanes(lanes, [&](int lane) { words[lane] = (words[lane] & ~field) | (values[lane] << shift & field); });
    warp.local.make_known(at, sizeof(T), lanes);
  }
  return true;
}

// Whether a whole warp's accesses follow one another.
bool is_consecutive(const Lanes& bases, Mask lanes, int size) {
  u64 differences = lanes ^ kAllLanes;
  for (int lane = 0; lane < kWarpSize; ++lane) differences |= bases[lane] - bases[0] - static_cast<u64>(lane) * size;
  return differences == 0;
}

// `source` gives a lane's bytes.
template <class T, class Source>
void gather(Warp& warp, const Op& op, Mask lanes, const Source& source) {
  for (int i = 0; i < op.result_count; ++i) {
    Lanes& result = warp.writable(op.result(i));
    for_lanes(lanes, [&](int lane) { result[lane] = element_at<T>(source(lane), i); });
    warp.clear_taint(op.result(i), lanes);
  }
}

template <class T, class Target>
void scatter(const Warp& warp, const Op& op, Mask lanes, const Target& target) {
  for (int i = 0; i + 1 < op.source_count; ++i) {
    const Lanes& values = warp[op.source(i + 1)];
    for_lanes(lanes, [&](int lane) { std::memcpy(target(lane) + i * sizeof(T), &values[lane], sizeof(T)); });
  }
}

// The same, where each lane has an offset of its own. GCC's vectors for this are slower than one lane at a time.
template <class T>
void gather_at(Warp& warp, const Op& op, Mask lanes, const u8* bytes, const Offsets& offsets) {
  if (lanes != kAllLanes) return gather<T>(warp, op, lanes, [&](int lane) { return bytes + offsets[lane]; });
  for (int i = 0; i < op.result_count; ++i) {
    volatile u64* result = warp.writable(op.result(i)).data();
    const volatile u32* offset = offsets.data();
    TILE_VERIFY_INDEPENDENT_LANES
    for (int lane = 0; lane < kWarpSize; ++lane) result[lane] = element_at<T>(bytes + offset[lane], i);
    warp.clear_taint(op.result(i), lanes);
  }
}

// These three serve the lanes whose access is a usual one, and return the others.
template <class T>
Mask load_global(Warp& warp, const Op& op, Mask lanes) {
  GlobalMemory& memory = warp.machine.global;
  const Lanes& bases = warp[op.source(0)];
  const u64 bias = op.immediate + window_of(op.mode.space);
  const int size = op.result_count * int{sizeof(T)};
  const u64 first = bases[first_lane(lanes)] + bias;
  if (is_uniform(bases, lanes)) {
    const u8* bytes = memory.try_read(first, size, size, std::popcount(lanes));
    if (bytes) broadcast<T>(warp, op, bytes, lanes);
    return bytes ? 0 : lanes;
  }
  if (is_consecutive(bases, lanes, size)) {
    if (const u8* bytes = memory.try_read(first, u64{kWarpSize} * size, size, kWarpSize)) {
      gather<T>(warp, op, kAllLanes, [&](int lane) { return bytes + std::ptrdiff_t{lane} * size; });
      return 0;
    }
  }
  Offsets offsets;
  if (const u8* bytes = lanes == kAllLanes ? memory.try_read_near(bases, bias, size, offsets) : nullptr) {
    gather_at<T>(warp, op, kAllLanes, bytes, offsets);
    return 0;
  }
  std::array<const u8*, kWarpSize> sources;
  const Mask served = memory.try_read_each(bases, bias, lanes, size, sources);
  gather<T>(warp, op, served, [&](int lane) { return sources[lane]; });
  return lanes & ~served;
}

template <class T>
Mask load_usual(Warp& warp, const Op& op, Mask lanes) {
  const Lanes& bases = warp[op.source(0)];
  const Place first = place_of(op, bases[first_lane(lanes)]);
  if (first.space == StateSpace::Global) return op.mode.narrow_address ? lanes : load_global<T>(warp, op, lanes);
  if (first.space == StateSpace::Local) {
    if (is_uniform(bases, lanes) && load_local<T>(warp, op, first.address, lanes)) return 0;
    for (const int lane : LanesOf{lanes}) {
      const Place place = place_of(op, bases[lane]);
      if (place.space == StateSpace::Local && load_local<T>(warp, op, place.address, lane_bit(lane))) {
        lanes &= ~lane_bit(lane);
      }
    }
    return lanes;
  }
  WarpAccess access(lanes, op.result_count * int{sizeof(T)});
  if (!shared_addresses(warp, op, access) || !warp.shared.try_read(warp.views, warp.actor(0, op), access)) return lanes;
  gather_at<T>(warp, op, lanes, warp.shared.bytes(), access.at);
  return 0;
}

template <class T>
Mask store_usual(Warp& warp, const Op& op, Mask lanes) {
  const Lanes& bases = warp[op.source(0)];
  const int size = (op.source_count - 1) * int{sizeof(T)};
  const Place first = place_of(op, bases[first_lane(lanes)]);
  if (first.space == StateSpace::Shared) {
    WarpAccess access(lanes, size);
    if (!shared_addresses(warp, op, access) || !warp.shared.try_write(warp.views, warp.actor(0, op), access))
      return lanes;
    u8* bytes = warp.shared.bytes();
    scatter<T>(warp, op, lanes, [&](int lane) { return bytes + access.at[lane]; });
    return 0;
  }
  if (first.space == StateSpace::Local) {
    if (is_uniform(bases, lanes) && store_local<T>(warp, op, first.address, lanes)) return 0;
  } else if (!op.mode.narrow_address && is_consecutive(bases, lanes, size)) {
    if (u8* bytes = warp.machine.global.try_write(first.address, u64{kWarpSize} * size, size)) {
      scatter<T>(warp, op, kAllLanes, [&](int lane) { return bytes + std::ptrdiff_t{lane} * size; });
      return 0;
    }
  }
  std::array<u8*, kWarpSize> targets;
  Mask placed = 0;
  for (const int lane : LanesOf{lanes}) {
    const Place place = place_of(op, bases[lane]);
    targets[lane] =
        place.space == StateSpace::Global ? warp.machine.global.try_write(place.address, size, size) : nullptr;
    if (targets[lane]) placed |= lane_bit(lane);
    if (place.space == StateSpace::Local && store_local<T>(warp, op, place.address, lane_bit(lane))) {
      lanes &= ~lane_bit(lane);
    }
  }
  scatter<T>(warp, op, placed, [&](int lane) { return targets[lane]; });
  return lanes & ~placed;
}

template <class T>
void load(Warp& warp, const Op& op, Mask lanes) {
  warp.use(op.source(0), lanes, Use::Address, op);
  if (op.order.scope == Scope::None) lanes = load_usual<T>(warp, op, lanes);
  for (const int lane : LanesOf{lanes}) load_checked<T>(warp, op, lane, place_of(op, warp[op.source(0)][lane]));
}

// At an address that the decoder has checked.
template <class T>
void load_parameter(Warp& warp, const Op& op, Mask lanes) {
  broadcast<T>(warp, op, warp.machine.launch.parameters.data() + op.immediate, lanes);
}

template <class T>
void store(Warp& warp, const Op& op, Mask lanes) {
  warp.use(op.source(0), lanes, Use::Address, op);
  ++warp.machine.stores;
  const Mask usual = op.order.scope == Scope::None ? lanes & ~warp.tainted_sources(op) : 0;
  if (usual != 0) lanes = (lanes & ~usual) | store_usual<T>(warp, op, usual);
  for (const int lane : LanesOf{lanes}) store_checked(warp, op, lane, sizeof(T));
}

template <class Choose>
Handler for_element(Instruction& in, Type type, const Choose& choose) {
  in.require(bits_of(type) >= 8);
  switch (bytes_of(type)) {
    case 1: return is_signed(type) ? choose(s8{}) : choose(u8{});
    case 2: return is_signed(type) ? choose(s16{}) : choose(u16{});
    case 4: return is_signed(type) ? choose(s32{}) : choose(u32{});
    default: return choose(u64{});
  }
}

struct Transfer {
  StateSpace space;
  int count;
  Type type;
  Order order;

  explicit Transfer(Instruction& in)
      : space(in.take_space()), count(in.take_vector()), type(in.take_type()), order(take_order(in)) {
    in.require(bytes() <= kWidestAccess);
    in.expect_operands(2 + take_cache_hints(in));
  }
  int bytes() const { return count * bytes_of(type); }
};

void decode_load(Instruction& in) {
  const Transfer transfer(in);
  const Address address = in.address(1, transfer.space);
  const Slots results = in.results(0, transfer.count);
  if (address.space == StateSpace::Param && in.symbol(1)) {
    const u64 start = in.symbol(1)->address + address.offset;
    const u64 size = in.builder().program().parameter_bytes;
    if (start < size && start + transfer.bytes() <= size && start % transfer.bytes() == 0) {
      const Handler run =
          for_element(in, transfer.type, []<class T>(T) -> Handler { return Copies<load_parameter<T>>::best(); });
      in.execute(run, results, {}).immediate = static_cast<s64>(start);
      return;
    }
  }
  emit_access(in, for_element(in, transfer.type, []<class T>(T) -> Handler { return Copies<load<T>>::best(); }),
              address, results, {})
      .order = transfer.order;
}

void decode_store(Instruction& in) {
  if (in.take("async")) return decode_async_store(in);
  const Transfer transfer(in);
  const Address address = in.address(0, transfer.space);
  const Handler run = for_element(in, transfer.type,
                                  []<class T>(T) -> Handler { return Copies<store<std::make_unsigned_t<T>>>::best(); });
  emit_access(in, run, address, {}, in.sources(1, transfer.type, transfer.count)).order = transfer.order;
}

void do_nothing(Warp& /*warp*/, const Op& /*op*/, Mask /*lanes*/) {}

// A prefetch may name any address.
void decode_hint(Instruction& in) {
  in.take_space();
  take_cache_hints(in);
  in.ignore({"L1", "L2", "tensormap", "launch_dependents", "wait", "u32"});
  in.execute(do_nothing, {}, {});
}

void decode_cache_policy(Instruction& in) {
  take_cache_hints(in);
  in.ignore({"fractional", "L2::evict_unchanged", "b64"});
  copy_to(in, in.result(), kZero);
}

constexpr Mnemonic kMnemonics[] = {
    {"ld", decode_load},
    {"ldu", decode_load},
    {"st", decode_store},
    {"prefetch", decode_hint},
    {"prefetchu", decode_hint},
    {"nanosleep", decode_hint},
    {"griddepcontrol", decode_hint},
    {"createpolicy", decode_cache_policy},
};

}  // namespace memory

std::span<const Mnemonic> memory_mnemonics() { return memory::kMnemonics; }

std::size_t take_cache_hints(Instruction& in) {
  in.ignore({"nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "L1::evict_normal", "L1::evict_unchanged",
             "L1::evict_first", "L1::evict_last", "L1::no_allocate", "L2::evict_normal", "L2::evict_first",
             "L2::evict_last", "L2::64B", "L2::128B", "L2::256B"});
  return in.take("L2::cache_hint") ? 1 : 0;
}

Op& emit_access(Instruction& in, Handler run, const Address& address, const Slots& results, Slots sources, Mode mode) {
  sources.insert(sources.begin(), address.base);
  mode.space = address.space;
  mode.narrow_address = address.narrow;
  Op& op = in.execute(run, results, sources, mode);
  op.immediate = address.offset;
  return op;
}

}  // namespace tile_verify::ptx
