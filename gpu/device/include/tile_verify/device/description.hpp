// The words in which a plan is described to a PlanBuilder. They mean what the keys of a case file mean.
// An axis is its place in the space, and a buffer its place among the kernel's pointers.
#pragma once

#include <tile_verify/device/detail/support.hpp>
#include <tile_verify/device/element.hpp>

namespace tile_verify::device {

inline constexpr int kMaxRank = 8;
inline constexpr int kMaxLevels = 8;
inline constexpr int kMaxDims = 16;
inline constexpr int kMaxScales = 48;
inline constexpr int kMaxWidth = 32;
inline constexpr int kMaxSizes = 8;

// A constant, times any of the sizes that a kernel is given at run time: `run_time(0) * 128`.
struct Size {
  Index factor = 0;
  std::uint8_t sizes = 0;  // One bit for each.

  constexpr Size() = default;
  constexpr Size(Index constant) : factor(constant) {}

  constexpr bool is_constant() const { return sizes == 0; }
  constexpr bool is(Index constant) const { return is_constant() && factor == constant; }
  friend constexpr Size operator*(Size a, Size b) {
    if ((a.sizes & b.sizes) != 0) throw std::invalid_argument("a run-time size is multiplied by itself");
    a.factor *= b.factor;
    a.sizes |= b.sizes;
    return a;
  }
};

// The kernel's size number `slot`, which is at least 1.
constexpr Size run_time(int slot) {
  if (slot < 0 || slot >= kMaxSizes) throw std::invalid_argument("there are 8 run-time sizes");
  Size size(1);
  size.sizes = static_cast<std::uint8_t>(1U << slot);
  return size;
}

struct Dim {
  int axis = 0;
  Size extent = 1;  // Constant, unless this is the coarsest dim of its axis.
  Size stride = 0;
};

inline constexpr int kNone = -1;

struct Tensor {
  int buffer = kNone;  // kNone: there is no tensor.
  Element element{};
  List<Dim, kMaxDims> dims{};
  Index offset = 0;
};

// Absent, a Size, or an index tensor from PlanBuilder::index.
struct Number {
  Size constant;
  std::int16_t tensor = kNone;
  bool given = false;

  constexpr Number() = default;
  constexpr Number(Size size) : constant(size), given(true) {}
  constexpr Number(Index value) : Number(Size(value)) {}
};

// Absent, a float, or a side tensor from PlanBuilder::side.
struct Side {
  float constant = 0;
  std::int16_t step = kNone;
  bool given = false;

  constexpr Side() = default;
  constexpr Side(float value) : constant(value), given(true) {}
};

struct Lookup {
  Tensor table{};
  Index extent = 1;
  Index stride = 0;
  bool scattered = false;
};

// ((code - zero) * scales) / divisor + bias
struct Encoded {
  Tensor codes{};
  Tensor high{};
  int codebook = kNone;  // A buffer.
  Side zero{};
  List<Side, kMaxScales> scales{};
  Side divisor{};
  Side bias{};
  int fields = 1;
  Lookup lookup{};
};

struct AxisWindow {
  int axis = 0;
  Number origin{};
  Number at{};
  Number from{};
  Number until{};
  bool clamp = false;
};

struct Paging {
  int sequence = 0;
  int position = 0;
  Tensor table{};  // Of dims [sequence, position]. A table of any other rank has no rows.
  Tensor row_start{};
  Size entries = 0;  // In the table's buffer; needed only with `row_start`.
};

enum class Scope : std::uint8_t { Walk, Cube, Plane, Unit };
enum class GridDim : std::uint8_t { X, Y, Z, InOrder };
enum class Swizzle : std::uint8_t { None, Row, Col };

struct Cut {
  int axis = 0;
  Index tile = 1;
  Index across = 0;  // 0: one worker for each tile.
  bool interleaved = false;
  bool reversed = false;
  GridDim dim = GridDim::InOrder;
  Number routed{};
  Index block = 1;
};

struct Steps {
  Index base = 0;
  Index count = INT64_MAX;
};

struct Order {
  Swizzle swizzle = Swizzle::None;
  Index width = 1;
};

struct Level {
  Scope scope = Scope::Walk;
  List<Cut, kMaxRank> cuts{};
  Steps range{};
  Order order{};
  int group = 1;
  int fillers = 0;
  int launch = 0;       // 0: the level does not span the launch.
  Index shared_by = 0;  // 0: not stream-K.
};

enum class Masked : std::uint8_t { Zero, Untouched, CodeZero };

struct Read {
  int width = 1;
  bool proved = false;
  bool prefetch = false;
  Masked masked = Masked::Zero;
};

enum class OutputType : std::uint8_t { F32, F16, BF16, Code };

}  // namespace tile_verify::device
