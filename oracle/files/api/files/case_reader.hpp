// Reads the parts of a case from JSON. It checks structure; validate() checks the rest.
// Other kinds of file (families, consumers) are built from these parts.
#pragma once

#include "files/node.hpp"

#include <tile_verify/case.hpp>

#include <functional>

namespace tile_verify {

Type read_type(const Node& node);
F32 read_f32(const Node& node);
std::uint64_t read_f64_bits(const Node& node);
Bytes read_hex(const Node& node);
Space read_space(const Node& node);
Buffer read_buffer(std::string_view name, const Node& node);
bool is_scratch(const Node& buffer);            // The one role that needs no family.
BufferUse read_buffer_use(const Node& buffer);  // By its "writable".
Initial read_initial(const Node& parent);
Contract read_contract(const Node& node);
// Refuses, at `where`, a value that the integer type cannot hold.
StoredBytes store_integers(Type type, std::span<const Index> values, const Node& where);

// These look up names in the case's space and buffers.
AxisId read_axis(const Case& c, const Node& node);
BufferId read_buffer_id(const Case& c, const Node& node);
std::vector<Dim> read_dims(const Case& c, const Node& node);
Tensor read_index_tensor(const Case& c, const Node& node);
IndexSource read_index_source(const Case& c, const Node& node);
Side read_side(const Case& c, const Node& node);
// The decoding keys of `node`, added to `encoded`.
void read_decoding(const Case& c, const Node& node, Encoded& encoded);
std::vector<AxisWindow> read_window(const Case& c, const Node& node);
Paging read_paging(const Case& c, const Node& node);
std::vector<Level> read_levels(const Case& c, const Node& node);

// These set their part of the case, and may add buffers to it, such as a format's codebook.
void read_operand(Case& c, const Node& node);
// A quantizer's output, as the operand that would read it back from `buffer`.
void read_destination(Case& c, const Node& node, BufferId buffer, Names more_keys);
void read_output(Case& c, const Node& node, Names more_keys = {});
void read_outputs(Case& c, const Node& node);  // An output without a space of its own has the case's.
// One launch, or a list of them. Adds a buffer for each scalar that an argument points to.
UserKernel read_kernel(Case& c, const Node& node);

using BufferReader = std::function<Buffer(std::string_view name, const Node& node)>;

// The key that makes a file a family, if it is one: "variables", "require", or a buffer's "role".
std::optional<Node> family_mark(const Node& root);

// Refuses another version, and keys that are unknown or may not go together.
void check_root_keys(const Node& root, Names more_keys);

// A whole case, not yet validated. The root may also have `more_keys`, which the caller reads.
Case read_case(const Node& root, const BufferReader& buffer_reader = read_buffer, Names more_keys = {});

// A file that is one case. Refuses a family.
Case read_valid_case(const Document& document);

// validate(), with the document's name and line in a refusal.
void validate_in(const Document& document, const Case& c);

}  // namespace tile_verify
