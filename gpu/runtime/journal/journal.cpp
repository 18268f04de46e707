#include "runtime/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <iomanip>
#include <sstream>
#include <utility>

namespace tile_verify::runtime {
namespace {

// Each record's fields, in the order of the line, for both directions.
void fields(auto& io, Access& it) { io(it.buffer, it.offset, it.bytes, it.buffer_size); }
void fields(auto& io, ThreadId& it) {
  io(it.block[0], it.block[1], it.block[2], it.thread[0], it.thread[1], it.thread[2]);
}
void fields(auto& io, Fault& it) { io(it.kind, it.access, it.thread, it.source, it.detail, it.kernel, it.count); }
void fields(auto& io, HostCall& it) { io(it.name, it.frames); }
void fields(auto& io, LaunchBegan& it) { io(it.kernel); }
void fields(auto& /*io*/, LaunchEnded& /*it*/) {}
void fields(auto& io, Provenance::Step& it) { io(it.text, it.source); }
void fields(auto& io, Provenance::Load& it) { io(it.access, it.value, it.source, it.touched_bits, it.used_bits); }
// All that the report of an address shows.
void fields(auto& io, Provenance& it) { io(it.loads, it.last_steps, it.partings); }
void fields(auto& io, ProgramFault& it) { io(it.fault, it.call, it.rival, it.allocated_by, it.freed_by, it.address); }
void fields(auto& io, Gap& it) { io(it.reason, it.call); }
void fields(auto& io, Note& it) { io(it.text); }

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

// Texts are quoted. A line break within one is kept as a NUL, which no text holds.
class LineWriter {
 public:
  void operator()(auto&... values) { (put(values), ...); }
  std::string line() const { return out_.str() + '\n'; }

 private:
  void put(std::string text) {
    std::ranges::replace(text, '\n', '\0');
    out_ << std::quoted(text) << ' ';
  }
  template <class T>
  void put(std::optional<T>& value) {
    put_number(value.has_value());
    if (value) put(*value);
  }
  template <class T>
  void put(std::vector<T>& values) {
    put_number(std::ssize(values));
    for (T& value : values) put(value);
  }
  template <class T>
  void put(T& value)
    requires(!std::is_same_v<T, std::string>)
  {
    if constexpr (Number<T>) {
      put_number(static_cast<Index>(value));
    } else {
      fields(*this, value);
    }
  }
  void put_number(Index number) { out_ << std::to_string(number) << ' '; }  // Whatever the program's locale.

  std::ostringstream out_;
};

class LineReader {
 public:
  explicit LineReader(const std::string& line) : in_(line) {}

  void operator()(auto&... values) { (get(values), ...); }
  bool is_whole() { return !in_.fail() && (in_ >> std::ws).eof(); }

  Index number() {
    Index value = 0;
    in_ >> value;
    return value;
  }

 private:
  void get(std::string& text) {
    in_ >> std::quoted(text);
    std::ranges::replace(text, '\0', '\n');
  }
  template <class T>
  void get(std::optional<T>& value) {
    if (number() != 0) get(value.emplace());
  }
  template <class T>
  void get(std::vector<T>& values) {
    for (Index left = number(); left > 0 && in_; --left) get(values.emplace_back());
  }
  template <class T>
  void get(T& value) {
    if constexpr (Number<T>) {
      value = static_cast<T>(number());
    } else {
      fields(*this, value);
    }
  }

  std::istringstream in_;
};

template <std::size_t kAlternative = 0>
std::optional<Event> read_event(LineReader& reader, Index alternative) {
  if constexpr (kAlternative == std::variant_size_v<Event>) {
    return std::nullopt;
  } else {
    if (alternative != kAlternative) return read_event<kAlternative + 1>(reader, alternative);
    std::variant_alternative_t<kAlternative, Event> event;
    reader(event);
    return reader.is_whole() ? std::optional<Event>(std::move(event)) : std::nullopt;
  }
}

}  // namespace

bool append_to_journal(const std::filesystem::path& journal, const Event& event) {
  LineWriter writer;
  std::visit([&writer, alternative = event.index()](auto copy) { writer(alternative, copy); }, event);
  const std::string line = writer.line();
  // Opened each time, since a program may close descriptors that are not its own. One write is never interleaved.
  const int file = open(journal.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0) return false;
  const bool whole = write(file, line.data(), line.size()) == std::ssize(line);
  return close(file) == 0 && whole;
}

void JournalReader::read_into(Tally& tally) {
  lines_.clear();
  for (std::string piece; std::getline(lines_, piece);) {
    partial_ += piece;
    if (lines_.eof()) return;
    LineReader reader(std::exchange(partial_, {}));
    tally.add(read_event(reader, reader.number()).value_or(Gap{"a line of the runtime's journal is damaged"}));
  }
}

}  // namespace tile_verify::runtime
