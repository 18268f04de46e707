// What a recipe makes of one group: its scale, its codes, and how far a correct kernel may be from each.
#pragma once

#include "encoding/codes.hpp"
#include "encoding/outputs.hpp"

namespace tile_verify::encoding {

enum class Part : std::uint8_t { Scale, Bias, Code, Sum };

// One stored number.
struct Field {
  Part part = Part::Code;
  const Cell* cell = nullptr;  // For a group's own fields, its first.
  const Tensor* tensor = nullptr;
  Index index = 0;
  CodeType type{Type::F32};
  std::uint32_t code = 0;
  float from = 0;  // What was rounded: a quotient, a scale, a minimum or a sum.
  bool is_judged = true;
  bool any_zero_sign = false;
  double least = 0;  // The values that pass.
  double most = 0;

  bool accepts(std::uint32_t got) const;
};

// Reads fields back from what a kernel wrote.
class Readback {
 public:
  Readback(const Quantizer& q, const Pieces& pieces) : q_(q), pieces_(pieces) {}

  std::uint32_t code_of(const Field& field) const;
  std::uint32_t initial_code_of(const Field& field) const;  // Before the kernel ran.

 private:
  std::uint32_t code_at(const Tensor& tensor, Index index) const;
  std::uint8_t byte_at(BufferId buffer, Index offset) const;

  const Quantizer& q_;
  const Pieces& pieces_;
};

// The scale and the bias come first. Where the recipe lets a scale be one of two, the codes follow the one in `got`.
std::vector<Field> fields_of(const Quantizer& q, const Recipe& recipe, const Group& group,
                             const Readback* got = nullptr);

// What the recipe divides the group's values by.
float scale_of(const Quantizer& q, const Group& group);

}  // namespace tile_verify::encoding
