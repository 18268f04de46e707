// The parts of validate(), in the order that it runs them. Each relies on those before it.
#pragma once

#include <fmt/format.h>
#include <tile_verify/validate.hpp>

#include "model/parts.hpp"
#include "support/integers.hpp"

namespace tile_verify::model {

template <class... Args>
[[noreturn]] void refuse(Refusal refusal, const Path& path, fmt::format_string<Args...> sentence, Args&&... args) {
  throw Refused(refusal, path.text(), fmt::format(sentence, std::forward<Args>(args)...));
}

void check_axis(const Case& c, AxisId axis, const Path& path);
void check_buffer_id(const Case& c, BufferId buffer, const Path& path);
void check_at_least(Index value, Index least, const Path& path);

void check_space(const Space& space);
void check_tensors(const Case& c);
void check_decoding(const Case& c);
void check_windows(const Case& c);
void check_paging(const Case& c);
void check_levels(const Case& c);
void check_launch(const Case& c);
void check_read(const Case& c);
void check_output(const Case& c);
void check_outputs_together(const Case& c);  // Of a case with named outputs.
void check_user_kernel(const Case& c);

}  // namespace tile_verify::model
