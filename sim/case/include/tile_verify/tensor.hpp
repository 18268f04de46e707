// Tensors over buffers, and how an operand is masked, paged and decoded.
#pragma once

#include <tile_verify/buffer.hpp>

#include <memory>
#include <optional>
#include <variant>
#include <vector>

namespace tile_verify {

struct Dim {
  AxisId axis{};
  Index extent = 1;
  Index stride = 0;  // In values of the tensor's type; may be zero or negative.
  bool operator==(const Dim&) const = default;
};

struct Tensor {
  BufferId buffer{};
  Type type = Type::F32;
  std::vector<Dim> dims;  // Those of one axis are the digits of its coordinate, coarsest first.
  Index offset = 0;       // In values.
  bool operator==(const Tensor&) const = default;
};

// A constant, or an index tensor.
using IndexSource = std::variant<Index, Tensor>;

// A value on the heap that copies and compares as a value, for a type that contains itself.
template <class T>
class Boxed {
 public:
  Boxed(T value) : value_(std::make_unique<T>(std::move(value))) {}
  Boxed(const Boxed& other) : Boxed(*other) {}
  Boxed(Boxed&&) noexcept = default;
  Boxed& operator=(Boxed other) noexcept {
    value_ = std::move(other.value_);
    return *this;
  }
  ~Boxed() = default;

  T& operator*() { return *value_; }
  const T& operator*() const { return *value_; }
  T* operator->() { return value_.get(); }
  const T* operator->() const { return value_.get(); }
  bool operator==(const Boxed& other) const { return **this == *other; }

 private:
  std::unique_ptr<T> value_;
};

// One more dim of a tensor, whose digit is read from a table. An entry outside the extent counts as the last.
struct Lookup {
  Tensor table;
  Index extent = 1;
  Index stride = 0;
  bool scattered = false;  // Each of a code's fields has an entry, after the first's.
  bool operator==(const Lookup&) const = default;
};

struct Encoded;

// A zero point, scale, divisor or bias: a number, or a side tensor.
using Side = std::variant<F32, Boxed<Encoded>>;

// Codes, and the steps that make values of them: ((code - zero) * scales) / divisor + bias.
struct Encoded {
  Tensor codes;
  std::optional<Tensor> high;  // More bits, above those of `codes`.
  std::optional<BufferId> codebook;
  std::optional<Side> zero;
  std::vector<Side> scales;
  std::optional<Side> divisor;
  std::optional<Side> bias;
  int fields = 1;  // A code is so many values of `codes`, side by side, with the first lowest.
  std::optional<Lookup> lookup;
  bool operator==(const Encoded&) const;
};

// Null where the side is a number.
const Encoded* side_tensor(const Side& side);
Encoded* side_tensor(Side& side);
bool has_decoding(const Encoded& encoded);

enum class Boundary : std::uint8_t { Zero, Clamp };

// How one axis of the space maps onto a tensor's.
struct AxisWindow {
  AxisId axis{};
  IndexSource origin = Index{0};
  std::optional<Tensor> at;  // In place of the coordinate plus `origin`, which stays 0.
  IndexSource from = Index{0};
  std::optional<IndexSource> until;
  Boundary boundary = Boundary::Zero;
  bool operator==(const AxisWindow&) const = default;
};

struct Paging {
  AxisId sequence{};
  AxisId position{};
  Tensor table;  // Its dims are [sequence, position].
  std::optional<Tensor> row_start;
  bool operator==(const Paging&) const = default;
};

struct Operand {
  Encoded values;
  std::vector<AxisWindow> window;
  std::optional<Paging> paging;
  bool operator==(const Operand&) const = default;
};

}  // namespace tile_verify
