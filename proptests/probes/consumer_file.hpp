// A consumer's file: a family, with "attention", "merge" or "matmul" in place of a space and an operand.
#pragma once

#include <tile_verify/probes.hpp>

#include "families/other_files.hpp"
#include "routes.hpp"

namespace tile_verify::probes {

// Refuses another version, and keys that are unknown.
void check_consumer_keys(const Node& root);

// A case as it is read, before the buffers that have a role get a size.
struct Outline {
  ConsumerCase made;
  std::vector<family::RoleBuffer> roles;
  Index window = 0;  // In tokens; 0 for none.
  bool is_merge = false;
  bool drops_choices = false;
  std::optional<SortedLists> sorted;
  std::optional<Tensor> x_sums;  // Where x stores the sum of each block.
};

Outline read_outline(const Document& document, family::Scope& scope);

// `work` holds the buffers, and each input in turn.
Matmul read_matmul(Case& work, const Node& node, Outline& outline);
Attention read_attention(Case& work, const Node& node, Outline& outline);
Attention read_merge(Case& work, const Node& node);

// A whole case, which has no roles. Writes the file whole or not at all.
void save_probe(const Probe& probe, const std::filesystem::path& file, Buffers place = Buffers::Inside);

inline constexpr std::array<std::string_view, 2> kEmptyRows{"zero", "any"};
inline constexpr std::array<std::string_view, 2> kEmptyLse{"minus_infinity", "any"};
inline constexpr std::array<std::string_view, 2> kWeightOrders{"nk", "kn"};

}  // namespace tile_verify::probes
