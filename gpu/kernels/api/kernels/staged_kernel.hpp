// The kernel that moves whole lines by cp.async, through double-buffered stages in shared memory.
//
// In each round, workers post the addresses of their next chunk of lines; the fillers, or without any the whole cube,
// copy that chunk into one buffer; and workers decode the chunk before it out of the other. Workers' step counts
// differ and a plane need not be a warp, so the cube votes on whether there is another round, and every thread meets
// every barrier.
#pragma once

#include "kernels/read_kernel.hpp"

namespace tile_verify::kernels {

// A thread's strips one at a time, in the order in which read_kernel takes them.
template <class Source>
class Strips {
 public:
  TILE_VERIFY_HD Strips(const Source& source, const Sharing& sharing, const device::Thread& thread)
      : source_(source), sharing_(sharing), thread_(thread), leaves_(source, thread) {}

  TILE_VERIFY_HD bool next() {
    x_ += Index{sharing_.along} * sharing_.cells;
    while (x_ >= end_) {
      source_.memory.step();
      row_ += sharing_.across;
      if (row_ >= rows_ && !next_leaf()) return false;
      if (row_ < rows_) open_row();
    }
    return true;
  }

  TILE_VERIFY_HD device::Decoded<Source> decoded() const { return device::Decoded<Source>(leaves_.window()); }
  TILE_VERIFY_HD Strip strip() const { return strip_at(leaves_.window(), x_, sharing_.cells); }
  TILE_VERIFY_HD const auto& from() const { return from_; }
  TILE_VERIFY_HD const auto& to() const { return to_; }

 private:
  TILE_VERIFY_HD bool next_leaf() {
    if (!leaves_.next()) return false;
    record_leaf(source_, thread_, leaves_.window().region());
    seat_ = seat_of(source_.plan(), sharing_, thread_);
    rows_ = leaves_.window().rows();
    row_ = seat_.row;
    return true;
  }

  TILE_VERIFY_HD void open_row() {
    const device::Window<Source>& leaf = leaves_.window();
    const int last = source_.plan().last_axis();
    device::Coords<Source> cell;
    if (!leaf.find_row(row_, cell)) return;
    from_ = decoded().row(cell);
    to_ = OutputOf<Source>(source_, source_.memory).row(cell);
    x_ = decoded().line_start(from_, leaf.begin(last), sharing_.cells) + seat_.strip * sharing_.cells;
    end_ = leaf.end(last);
  }

  const Source& source_;
  const Sharing& sharing_;
  const device::Thread& thread_;
  device::Leaves<Source> leaves_;
  Seat seat_{};
  Index row_ = 0;
  Index rows_ = 0;
  Index x_ = 0;
  Index end_ = 0;
  typename device::Decoded<Source>::Row from_;
  typename OutputOf<Source>::Row to_;
};

// A request is the line's byte in the operand's buffer, which is even.
inline constexpr std::uint32_t kNoRequest = 1;

// A worker's side of the stages.
template <class Source>
class StagedReader {
 public:
  TILE_VERIFY_HD StagedReader(const Source& source, const Schedule& schedule, const device::Thread& thread)
      : source_(source),
        schedule_(schedule),
        output_(source, source.memory),
        strips_(source, schedule.sharing, thread),
        takes_part_(takes_part(source.plan(), schedule.sharing, thread)),
        first_line_(device::stage_of(source.plan(), schedule.staging.owner, thread) * schedule.staging.stage_lines +
                    device::place_in_team(source.plan(), thread)) {}

  // Asks for the next chunk. Returns whether it has a line.
  TILE_VERIFY_HD bool post(int buffer) {
    if (!takes_part_) return false;
    int& count = counts_[buffer] = 0;
    for (int k = 0; k < schedule_.staging.chunk; ++k) {
      std::uint64_t byte = kNoRequest;
      if (find_line(awaited_[buffer][k], byte)) ++count;
      const device::Words<2> request{{static_cast<std::uint32_t>(byte), static_cast<std::uint32_t>(byte >> 32)}};
      source_.memory.store_shared(schedule_.staging.request_at(line_of(k)), request);
    }
    return count > 0;
  }

  // Decodes and stores the chunk that has landed in this buffer.
  TILE_VERIFY_HD void consume(int buffer) {
    for (int k = 0; k < counts_[buffer]; ++k) {
      const Awaited& line = awaited_[buffer][k];
      device::detail::LineWords<Source> words;
      for (int i = 0; i < schedule_.staging.line_bytes / 4; ++i) {
        words[i] =
            source_.memory.template load_shared<std::uint32_t>(schedule_.staging.line_at(buffer, line_of(k)) + 4 * i);
      }
      output_.write(line.to, line.x, 0, schedule_.sharing.cells, strips_.decoded().decode(words, line.factors));
    }
  }

 private:
  // What is needed to finish a line once it has landed.
  struct Awaited {
    typename OutputOf<Source>::Row to;
    Index x;
    device::detail::Factors factors;
  };

  TILE_VERIFY_HD int line_of(int k) const { return first_line_ + k * schedule_.sharing.threads(); }

  // Strips on the way that are not whole lines go through registers.
  TILE_VERIFY_HD bool find_line(Awaited& line, std::uint64_t& byte) {
    while (has_strips_ && (has_strips_ = strips_.next())) {
      source_.memory.step();
      const device::Decoded<Source> decoded = strips_.decoded();
      const Strip strip = strips_.strip();
      const auto run = decoded.run_from(strips_.from(), strip.x + strip.begin, strip.end - strip.begin);
      if (decoded.is_line(run)) {
        line = {strips_.to(), strip.x, run.factors};
        byte = decoded.byte_of(run);
        return true;
      }
      const auto values = decoded.read_cells(strips_.from(), strip.x, strip.begin, strip.end);
      output_.write(strips_.to(), strip.x, strip.begin, strip.end, values);
    }
    return false;
  }

  const Source& source_;
  const Schedule& schedule_;
  OutputOf<Source> output_;
  Strips<Source> strips_;
  bool takes_part_;
  bool has_strips_ = true;
  int first_line_;
  device::Array<int, 2> counts_{};
  device::Array<device::Array<Awaited, kLongestChunk>, 2> awaited_;
};

// The fillers copy, or without any the whole cube.
struct Copier {
  int place;  // Negative for a thread that is none.
  int count;
};

TILE_VERIFY_HD Copier copier_of(const device::Plan& plan, const device::Thread& thread) {
  const int plane = static_cast<int>(thread.plane) - (plan.fillers > 0 ? plan.planes : 0);
  return {plane * plan.plane_width + static_cast<int>(thread.unit),
          (plan.fillers > 0 ? plan.fillers : plan.planes) * plan.plane_width};
}

template <class Source>
TILE_VERIFY_HD std::uint64_t request_for(const Source& source, const Staging& staging, int line) {
  const auto request = source.memory.template load_shared<device::Words<2>>(staging.request_at(line));
  return std::uint64_t{request.word[1]} << 32 | request.word[0];
}

// Starts the copies of this thread's share of the cube's requests.
template <class Source>
TILE_VERIFY_HD void fill_stages(const Source& source, const Staging& staging, const device::Thread& thread,
                                int buffer) {
  const device::Plan& plan = source.plan();
  const Copier copier = copier_of(plan, thread);
  if (copier.place < 0) return;
  for (int line = copier.place; line < staging.lines; line += copier.count) {
    source.memory.step();
    const std::uint64_t byte = request_for(source, staging, line);
    if (byte == kNoRequest) continue;
    source.memory.copy_async(staging.line_at(buffer, line), plan.layouts[plan.operand.codes].buffer, byte,
                             staging.line_bytes);
  }
}

// For every thread of the cube.
template <class Source>
TILE_VERIFY_HD void staged_kernel(const Source& source, const Schedule& schedule, const device::Thread& thread) {
  auto& machine = source.memory;
  StagedReader<Source> reader(source, schedule, thread);
  bool has_more = true;
  for (int buffer = 0; has_more; buffer ^= 1) {
    // Past this barrier the requests are visible, and nobody still reads the buffer that they go to.
    has_more = machine.barrier_any(reader.post(buffer));
    if (has_more) fill_stages(source, schedule.staging, thread, buffer);
    machine.commit_copies();
    machine.await_all_but_last_commit();
    machine.barrier();
    reader.consume(buffer ^ 1);
  }
}

}  // namespace tile_verify::kernels
