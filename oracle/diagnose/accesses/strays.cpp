#include "accesses/strays.hpp"

#include <fmt/format.h>

#include "accesses/wrapped_stores.hpp"
#include "case/outputs.hpp"
#include "diagnose/words.hpp"
#include "explain.hpp"
#include "hypotheses/hypothesis.hpp"
#include "hypotheses/overhang.hpp"
#include "model/text.hpp"
#include "support/integers.hpp"
#include "support/text.hpp"

namespace tile_verify::diagnosis {
namespace {

constexpr Index kCellsReplayed = 2048;

// How far past an end an access may lie, and still be put down to running over it.
constexpr Index kNearBytes = Index{1} << 16;

// From the start of an access to the first byte of a load, modulo 2^61: a kernel may count an address in bits.
std::uint64_t distance_to(const Access& access, const Load& load, Index moved_by = 0) {
  const int bits = bits_of(load.tensor->type);
  const Index byte =
      bits >= 8 ? wrapping_mul(load.index, bits / 8) : (load.index - floor_mod(load.index, 8 / bits)) / (8 / bits);
  return (static_cast<std::uint64_t>(wrapping_add(byte, moved_by)) - static_cast<std::uint64_t>(access.offset)) %
         (std::uint64_t{1} << 61);
}

bool makes(const Case& c, const Replay& replayed, const Access& access) {
  return std::ranges::any_of(replayed.loads, [&](const Load& load) {
    return distance_to(access, load) < static_cast<std::uint64_t>(access.bytes) &&
           c.buffer(load.tensor->buffer).name == access.buffer;
  });
}

bool is_near_an_end(const Access& access) {
  return access.offset >= -kNearBytes && access.offset <= access.buffer_size + kNearBytes;
}

bool straddles_the_end(const Access& access) {
  return access.offset < access.buffer_size && access.offset + access.bytes > access.buffer_size;
}

// The wrong cells first, since they refute the most.
std::vector<Sample> samples_of(const Evidence& evidence) {
  std::vector<Sample> samples = evidence.wrong_samples(kCellsReplayed);
  std::ranges::copy(evidence.right_samples(kCellsReplayed), std::back_inserter(samples));
  return samples;
}

// The cell that makes the access, if the misread also gives every cell that stays in its buffers its actual bits.
std::optional<Coords> cell_that_strays(const Case& c, const Misread& misread, std::span<const Sample> samples,
                                       const Access& access) {
  std::optional<Coords> found;
  for (const Sample& sample : samples) {
    if (!sample.cell) return std::nullopt;
    const Replay replayed = replay(c, misread, *sample.cell);
    const bool excused =
        sample.actual != sample.expected && !sample.is_wrong && same_bits(c, replayed.bits, sample.expected);
    if (!replayed.strayed && !excused && !same_bits(c, replayed.bits, sample.actual)) return std::nullopt;
    if (replayed.strayed && !found && makes(c, replayed, access)) found = sample.cell;
  }
  return found;
}

Suspects misread_that_strays(const Case& c, std::span<const Sample> samples, const Access& access) {
  const Hypotheses hypotheses(c);
  Suspects fitting;
  for (const Hypothesis& hypothesis : hypotheses.all()) {
    // A field is taken from a word that was rightly loaded.
    if (!hypothesis.misread || hypothesis.cause == Cause::FieldOrder) continue;
    if (const std::optional<Coords> cell = cell_that_strays(c, *hypothesis.misread, samples, access))
      fitting.push_back({hypothesis.cause,
                         fmt::format("it is the read for {}, as if {}", output_text(c, *cell), hypothesis.reason),
                         hypothesis.depth});
  }
  return fitting;
}

// However it came about, the access lies 2^32 values or bytes from a load that a wrong cell needs.
Suspects whole_wrap_away(const Case& c, std::span<const Sample> samples, const Access& access) {
  for (const Sample& sample : samples) {
    if (!sample.cell) continue;
    for (const Load& load : replay(c, {}, *sample.cell).loads) {
      if (c.buffer(load.tensor->buffer).name != access.buffer) continue;
      for (int bits : {bits_of(load.tensor->type), 8}) {
        for (Index sign : {1, -1}) {
          if (distance_to(access, load, sign * bits * (Index{1} << 29)) >= static_cast<std::uint64_t>(access.bytes))
            continue;
          return {{Cause::WrappedOffset, fmt::format("it is exactly 2^32 {} {} the read for {}: part of the offset "
                                                     "wrapped in 32 bits before it was widened",
                                                     bits == 8 ? "bytes" : "values", sign > 0 ? "past" : "before",
                                                     output_text(c, *sample.cell))}};
        }
      }
    }
  }
  return {};
}

Suspects overrun_of_table(const Case& c, const Access& access) {
  const Index entry_bytes = bits_of(c.operand.paging->table.type) / 8;
  const model::Pool pool = model::pool_of(c.operand);
  const Index entry = std::max(access.offset, straddles_the_end(access) ? access.buffer_size : access.offset) /
                      std::max<Index>(entry_bytes, 1);
  return {{Cause::TableOverrun,
           fmt::format("entry {} of a table of {} by {} was loaded, as if a lookup or a prefetch is not clamped to the "
                       "table's last row and column",
                       entry, count_text(pool.rows, "row"), count_text(pool.columns, "column"))}};
}

Suspects load_of_tail(const Case& c, const Access& access) {
  const Misread unmasked{
      .limits = [](AxisId, const Coords&, Limits& limits) { limits = {.a = limits.a, .from = kIndexMin}; }};
  std::optional<Coords> found;
  // A window's tensors cover only the space.
  if (c.operand.window.empty() && !c.operand.paging) {
    for_each_overhanging_cell(c, [&](const Coords& x, Index) {
      if (!found && makes(c, replay(c, unmasked, x), access)) found = x;
    });
  }
  if (found) {
    return {{Cause::TailLoad,
             fmt::format("cell ({}) lies outside the space, and was loaded, as if the last tile's load is not masked",
                         model::cell_text(c.space, *found))}};
  }
  if (straddles_the_end(access))
    return {{Cause::TailLoad, "a whole vector was loaded where the buffer ends inside it"}};
  return {};
}

// Whether the output is right, but for elements that a refused store left unwritten or that `landings` may have hit.
bool harms_nothing_else(const Evidence& evidence, std::span<const Index> landings) {
  return std::ranges::all_of(evidence.wrong_samples(kCellsReplayed), [&](const Sample& sample) {
    return sample.actual == unwritten_bits(evidence.of()) || std::ranges::binary_search(landings, sample.element);
  });
}

}  // namespace

Suspects causes_of_stray_read(const Case& c, const Access& access, const Evidence* evidence) {
  if (evidence == nullptr) return {};
  const std::vector<Sample> samples = samples_of(*evidence);
  Suspects fitting = misread_that_strays(c, samples, access);
  const auto add_symptoms = [&](const Suspects& symptoms) {
    for (const Suspect& one : symptoms) fitting.push_back({one.cause, one.text, Depth::Symptom});
  };
  add_symptoms(whole_wrap_away(c, samples, access));
  // A read that runs over an end, and is the only mistake, leaves the cells right.
  if (!is_near_an_end(access) || (evidence->wrong_count() > 0 && !straddles_the_end(access))) return fitting;
  const bool in_table = c.operand.paging && c.buffer(c.operand.paging->table.buffer).name == access.buffer;
  add_symptoms(in_table ? overrun_of_table(c, access) : load_of_tail(c, access));
  return fitting;
}

Suspects causes_of_stray_store(const Case& c, const Access& access, const Evidence* evidence) {
  if (access.buffer != output_buffer_name(c) || evidence == nullptr) return {};
  if (Suspects wrapped = causes_of_far_stores(*evidence, {&access.offset, 1}); !wrapped.empty()) return wrapped;
  const auto is_hit = [&](Index element) {
    const Index into = wrapping_add(wrapping_mul(element, output_element_bytes(c)), wrapping_mul(access.offset, -1));
    return into >= 0 && into < access.bytes;
  };
  Suspects fitting;
  const auto consider = [&](Cause cause, std::string_view reason, const std::function<void(const Landing&)>& for_each) {
    std::vector<Index> landings;
    std::optional<Coords> found;
    for_each([&](const Coords& x, Index element) {
      landings.push_back(element);
      if (!found && is_hit(element)) found = x;
    });
    std::ranges::sort(landings);
    if (found && harms_nothing_else(*evidence, landings))
      fitting.push_back(
          {cause, fmt::format("it is the store for cell ({}), which {}", model::cell_text(c.space, *found), reason)});
  };
  consider(Cause::TailStore, "lies outside the space, as if the last tile's store is not masked",
           [&](const Landing& visit) { for_each_overhanging_cell(c, visit); });
  const auto skipped_within = [&c](Index most) {
    return [&c, most](const Landing& visit) {
      for_each_skipped_cell(c, [&](const Coords& x, Index element, Index distance) {
        if (distance <= most) visit(x, element);
      });
    };
  };
  consider(Cause::MaskEdge, "lies just outside the output's window", skipped_within(1));
  consider(Cause::IgnoredMask, "the output's window masks", skipped_within(kIndexMax));
  // Someone's own kernel states no tile, so its overhang may be longer than any guess.
  const bool at_the_end = access.offset == access.buffer_size || straddles_the_end(access);
  if (fitting.empty() && c.kernel && !c.output.layout && at_the_end && harms_nothing_else(*evidence, {}))
    return {{Cause::TailStore, "the stores run on past the last cell, as if the last tile's store is not masked"}};
  return fitting;
}

}  // namespace tile_verify::diagnosis
