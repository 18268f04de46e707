// D = A B + C in one warp's registers, for mma and wmma.
#pragma once

#include "instructions/tensor/sums.hpp"

#include <optional>

namespace tile_verify::ptx::tensor {

enum class Sparsity : u8 { Dense, Unordered, Ordered };

// It travels in an operation's `immediate`.
struct Product {
  Type a = Type::F16;
  Type b = Type::F16;
  u8 bits = 16;           // The room of an element of A or B.
  u8 row_blocks : 4 = 2;  // Of eight.
  u8 column_blocks : 4 = 1;
  u8 pieces = 1;  // Registers along k, for one block of B. A sparse A has half as many.
  Sparsity sparsity = Sparsity::Dense;
  u8 scales = 0;  // For each line.
  bool has_e4m3_scales : 1 = false;
  bool counts_differences : 1 = false;  // xor.popc

  int a_pieces() const { return sparsity == Sparsity::Dense ? pieces : pieces / 2; }
  int a_registers() const { return a_pieces() * row_blocks; }
  int b_registers() const { return pieces * column_blocks; }
  int accumulator_registers(Type type) const { return row_blocks * column_blocks * (type == Type::F16 ? 1 : 2); }
};

struct MatrixShape {
  int m = 0;
  int n = 0;
  int k = 0;
};

MatrixShape take_shape(Instruction& in);  // Such as ".m16n8k16".
Coding take_coding(Instruction& in);      // The first type left.
Product product_of(Instruction& in, MatrixShape shape, Coding a, Coding b, Type result);

// The sources are A, B and C; a sparse A's metadata and selector; and for A's and then B's scales, their word, byte
// and thread. The mode's types are D's and C's.
void emit_product(Instruction& in, const Product& product, const Slots& sources, Mode mode);

}  // namespace tile_verify::ptx::tensor
