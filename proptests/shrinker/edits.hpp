// The ways to make a case smaller. An edit may break a rule: the search tries it on a copy, and validates that.
#pragma once

#include <tile_verify/case.hpp>

#include <functional>
#include <vector>

namespace tile_verify::shrinker {

// Each is bound to the case that it was listed for, and at most one may be run.
using Edits = std::vector<std::function<void()>>;

void list_feature_edits(Case& c, Edits& edits);
void list_axis_edits(Case& c, Edits& edits);
void list_halving_edits(Case& c, Edits& edits);  // The few of those that save the most.
void list_number_edits(Case& c, Edits& edits);
void list_buffer_edits(Case& c, Edits& edits);
void list_layout_edits(Case& c, Edits& edits);
void list_type_edits(Case& c, Edits& edits);
void list_entry_edits(Case& c, Edits& edits);

// Cuts tensors down to the coordinates that the space reaches, and buffers down to their tensors.
void tighten(Case& c);
void drop_unused_buffers(Case& c);
void for_each_buffer_id(Case& c, const std::function<void(BufferId&)>& visit);

// visit(number) for every integer of the levels, windows and tensors.
void for_each_number(Case& c, const std::function<void(Index&)>& visit);

// visit(tensor, index, integer) for every value in the buffer of each short index tensor.
void for_each_entry(Case& c, const std::function<void(Tensor&, Index, Index)>& visit);

}  // namespace tile_verify::shrinker
