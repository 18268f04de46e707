// Instructions as small kernels over edge values, each with an independent reference.
// They are plain PTX and plain inputs, so a GPU can run them as well as the executor can.
#pragma once

#include "ptx/type.hpp"

#include <cfenv>
#include <span>
#include <string>
#include <vector>

namespace tile_verify::ptx::snippets {

// One thread's inputs. The rows of a warp are consecutive.
struct Row {
  std::uint64_t a = 0;
  std::uint64_t b = 0;
  std::uint64_t c = 0;
  std::uint64_t lane = 0;

  const Row& of_lane(std::uint64_t other) const { return (this - lane)[other]; }
};

using Reference = std::uint64_t (*)(const Row&);

struct Snippet {
  std::string body;         // Reads the registers a, b, c and lane, and writes d.
  std::vector<Type> types;  // Of d, then of a, b and c as far as they are used.
  Reference reference = nullptr;
  int architecture = 80;             // The least that has it. 100 stands for sm_100a.
  int host_rounding = FE_TONEAREST;  // While the reference runs.
  bool needs_whole_warps = false;
  bool needs_a_warpgroup = false;  // And so sm_90a.
  bool is_approximate = false;     // The reference is what the executor gives; a GPU's low bits differ.
  std::vector<Row> (*own_rows)() = nullptr;

  std::string target() const;  // Such as "sm_80".
  std::uint32_t block() const { return needs_a_warpgroup ? 128 : 32; }
  // A kernel of that name, with two parameters: the rows, and a u64 result for each. Launch a thread for each row.
  std::string kernel(std::string_view name) const;
  std::string module() const;     // Its entry is "snippet".
  std::vector<Row> rows() const;  // A multiple of 32.
  std::uint64_t expected(const Row& row) const;
  std::uint64_t with_one_nan(std::uint64_t result) const;  // In place of any NaN.
  bool same(std::uint64_t x, std::uint64_t y) const { return with_one_nan(x) == with_one_nan(y); }
};

using Snippets = std::vector<Snippet>;

std::string register_type(Type type);  // Such as "b32".
std::uint64_t infinity_of(Type type);  // 0 unless it is a float of 16 bits or more.
std::string module_header(std::string_view target);
// For a snippet's own rows: `values` gives a, b and c from the row's number.
std::vector<Row> numbered_rows(std::size_t count, Row (*values)(std::uint64_t number));
std::uint64_t scrambled(std::uint64_t number);

Snippets integer_snippets();
Snippets bit_snippets();
Snippets video_snippets();
Snippets float_snippets();
Snippets conversion_snippets();
Snippets warp_snippets();
Snippets all_snippets();
// Sums on tensor cores, which differ between GPUs. They have no reference, and are for a card to record.
Snippets sum_snippets(int architecture);

}  // namespace tile_verify::ptx::snippets
