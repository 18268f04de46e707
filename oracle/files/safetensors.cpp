#include "files/safetensors.hpp"

#include "files/mapped_file.hpp"
#include "files/node.hpp"
#include "support/checked.hpp"
#include "support/spelling.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstring>

namespace tile_verify {
namespace {

constexpr std::uint64_t kMaxHeaderBytes = 100'000'000;  // The format's own limit.

std::string_view safetensors_header(std::span<const std::uint8_t> file) {
  std::uint64_t length = 0;
  if (file.size() <= sizeof length)
    throw BadInput(fmt::format("truncated: it ends at byte {}, before its header", file.size()));
  std::memcpy(&length, file.data(), sizeof length);
  if (file[sizeof length] != '{') throw BadInput("not a safetensors file: no JSON header starts at byte 8");
  if (length > kMaxHeaderBytes)
    throw BadInput(fmt::format("its header claims {} bytes, and the limit is {}", length, kMaxHeaderBytes));
  if (length > file.size() - sizeof length)
    throw BadInput(fmt::format("truncated: it ends at byte {}, inside its header of {} bytes", file.size(), length));
  return {reinterpret_cast<const char*>(&file[sizeof length]), length};
}

// Every dtype but BOOL is letters and then its width: I32, BF16, F8_E4M3, F4.
Index dtype_bits(const Node& node) {
  const std::string dtype = node.text();
  if (dtype == "BOOL") return 8;
  Index bits = 0;
  std::from_chars(dtype.data() + std::min(dtype.find_first_of("123456789"), dtype.size()), dtype.data() + dtype.size(),
                  bits);
  if (bits == 0) node.refuse("unknown dtype " + excerpt(dtype));
  return bits;
}

}  // namespace

StoredBytes safetensors_tensor(const StoredBytes& file, std::string_view name) {
  const std::string_view header = safetensors_header(file.bytes);
  const Document document = Document::parse(header, "/");
  const Node root(document);
  const std::optional<Node> tensor = root.find(name);
  if (!tensor || name == "__metadata__") {
    std::vector<std::string_view> names;
    for (const auto& [key, value] : root.members()) {
      if (key != "__metadata__") names.push_back(key);
    }
    throw BadInput(fmt::format("there is no tensor {}; {}", excerpt(name), suggestion(name, names)));
  }

  const std::vector<Node> offsets = (*tensor)["data_offsets"].tuple(2, "[begin, end]");
  const Index begin = offsets[0].integer(0);
  const Index end = offsets[1].integer(begin);
  const Index data_start = 8 + std::ssize(header);
  if (end > std::ssize(file.bytes) - data_start)
    tensor->refuse(fmt::format("truncated: the tensor ends at byte {} of the data, and the file has {}", end,
                               std::ssize(file.bytes) - data_start));
  Index bits = dtype_bits((*tensor)["dtype"]);
  for (const Node& extent : (*tensor)["shape"].items()) bits = checked::times(bits, extent.integer(0));
  if (ceil_div(bits, 8) != end - begin)
    tensor->refuse(
        fmt::format("its dtype and shape make {} bytes, and its offsets {}", ceil_div(bits, 8), end - begin));
  StoredBytes stored = slice_of(file, data_start + begin, end - begin);
  // A named layout takes a table's type from its buffer.
  const std::string dtype = (*tensor)["dtype"].text();
  if (dtype == "I32" || dtype == "I64") stored.values_type = dtype == "I32" ? Type::I32 : Type::I64;
  return stored;
}

}  // namespace tile_verify
