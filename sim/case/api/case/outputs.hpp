// A case's outputs, one at a time, and its launches.
#pragma once

#include <tile_verify/case.hpp>

namespace tile_verify {

inline std::size_t output_count(const Case& c) { return 1 + c.more_outputs.size(); }
inline const Output& output_at(const Case& c, std::size_t i) {
  return i == 0 ? c.output : c.more_outputs[i - 1].output;
}
inline Output& output_at(Case& c, std::size_t i) { return i == 0 ? c.output : c.more_outputs[i - 1].output; }

// Whether its file has "outputs", in place of "operand" and "output".
bool has_named_outputs(const Case& c);

// It serves the oracle, and cannot be run: its kernel's arguments still count all the outputs.
Case with_only_output(const Case& c, std::size_t i);

// visit(single) for each output, as a case that has no other.
template <class Visitor>
void for_each_output(const Case& c, Visitor&& visit) {
  if (c.more_outputs.empty()) return visit(c);
  for (std::size_t i = 0; i < output_count(c); ++i) visit(with_only_output(c, i));
}

Index all_cells(const Case& c);  // Of all the outputs.

// These four are of the case's first output.
Index output_size(const Case& c);                      // In bytes.
const std::string& output_buffer_name(const Case& c);  // What a fault calls it.
Buffer initial_output(const Case& c);                  // Before any launch.
// So much larger than its cells that only the touched part is kept.
bool has_sparse_output(const Case& c);

// Scratch, or an output of its own.
Buffer writable_buffer(std::string name, Index size, Initial initial);

// Gives each laid-out output that lies in a buffer that buffer's size.
void fit_outputs_to_buffers(Case& c);

int scalar_bytes(ScalarType type);

// In the order that they run.
std::vector<const UserKernel*> launches_of(const UserKernel& first);

}  // namespace tile_verify
