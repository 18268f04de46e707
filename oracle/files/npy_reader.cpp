#include "files/mapped_file.hpp"
#include "files/npy.hpp"
#include "support/checked.hpp"
#include "support/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

namespace tile_verify {
namespace {

constexpr std::size_t kMaxNpyRank = 64;  // NumPy's own limit.

struct NpyHeader {
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<std::vector<Index>> shape;
};

// Reads the Python literal {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class NpyHeaderParser {
 public:
  explicit NpyHeaderParser(std::string_view text) : rest_(text), size_(text.size()) {}

  NpyHeader parse() {
    NpyHeader header;
    expect("{");
    while (!take("}")) {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        if (take("[")) throw BadInput("its dtype has fields; save array.view(numpy.uint8)");
        header.descr = string();
      } else if (key == "fortran_order") {
        header.fortran_order = take("True");
        if (!*header.fortran_order) expect("False");
      } else if (key == "shape") {
        header.shape = shape();
      } else {
        throw BadInput(fmt::format("its header has the unknown key {}", excerpt(key)));
      }
      take(",");
    }
    if (!header.descr || !header.fortran_order || !header.shape)
      throw BadInput("its header lacks one of descr, fortran_order and shape");
    return header;
  }

 private:
  [[noreturn]] void fail(std::string_view wanted) const {
    throw BadInput(fmt::format("its header is damaged: expected {} at character {}", wanted, size_ - rest_.size()));
  }

  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail(token);
  }

  std::string_view string() {
    const std::size_t end = take("'") ? rest_.find('\'') : take("\"") ? rest_.find('"') : std::string_view::npos;
    if (end == std::string_view::npos) fail("a string");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::vector<Index> shape() {
    std::vector<Index> extents;
    expect("(");
    while (!take(")")) {
      if (extents.size() == kMaxNpyRank) fail(")");
      Index extent = -1;
      rest_ = {std::from_chars(rest_.begin(), rest_.end(), extent).ptr, rest_.end()};
      if (extent < 0) fail("an extent from 0 to 2^63 - 1");
      extents.push_back(extent);
      take(",");
    }
    return extents;
  }

  std::string_view rest_;
  std::size_t size_;
};

struct Dtype {
  bool big_endian = false;
  char kind = 'u';
  Index size = 0;
};

// Numbers, booleans, and the opaque 'V' that ml_dtypes' bfloat16 and fp8 are saved as.
Dtype parse_dtype(std::string_view descr) {
  Dtype dtype;
  if (descr.size() >= 3 && std::string_view("<>|=").find(descr[0]) != std::string_view::npos &&
      std::string_view("biufV").find(descr[1]) != std::string_view::npos &&
      std::from_chars(descr.begin() + 2, descr.end(), dtype.size).ptr == descr.end() && dtype.size > 0) {
    dtype.kind = descr[1];
    dtype.big_endian = descr[0] == '>' && dtype.size > 1 && dtype.kind != 'V';
    return dtype;
  }
  throw BadInput(fmt::format("its dtype {} is not an integer, a float or raw bytes", excerpt(descr)));
}

Bytes to_row_major(std::span<const std::uint8_t> column_major, const std::vector<Index>& shape, Index element_bytes) {
  std::vector<Index> strides;
  Index stride = element_bytes;
  for (Index extent : shape) strides.push_back(std::exchange(stride, stride * extent));

  Bytes bytes(column_major.size());
  std::vector<Index> at(shape.size());
  Index from = 0;
  for (auto to = bytes.begin(); to != bytes.end(); to += element_bytes) {
    std::copy_n(column_major.begin() + from, element_bytes, to);
    for (std::size_t dim = shape.size(); dim-- > 0;) {
      from += strides[dim];
      if (++at[dim] < shape[dim]) break;
      from -= strides[dim] * std::exchange(at[dim], 0);
    }
  }
  return bytes;
}

// The header's text. The elements follow it.
std::string_view npy_header_text(std::span<const std::uint8_t> file) {
  const std::string_view text(reinterpret_cast<const char*>(file.data()), file.size());
  if (text.starts_with("PK")) throw BadInput("this is a zip archive (.npz or .pt); save one array with numpy.save");
  if (!text.starts_with("\x93NUMPY")) throw BadInput(R"(not a .npy file: it does not start with "\x93NUMPY")");
  if (file.size() < 12) throw BadInput(fmt::format("truncated: it ends at byte {}, inside its header", file.size()));
  if (file[6] < 1 || file[6] > 3) throw BadInput(fmt::format("its version is {}, and 1 to 3 are known", file[6]));
  const std::size_t length_bytes = file[6] == 1 ? 2 : 4;
  std::size_t length = 0;
  std::memcpy(&length, &file[8], length_bytes);
  if (8 + length_bytes + length > file.size())
    throw BadInput(fmt::format("truncated: it ends at byte {}, inside its header of {} bytes", file.size(), length));
  return text.substr(8 + length_bytes, length);
}

}  // namespace

NpyArray parse_npy(const StoredBytes& file) {
  const std::string_view text = npy_header_text(file.bytes);
  const NpyHeader header = NpyHeaderParser(text).parse();
  const Dtype dtype = parse_dtype(*header.descr);
  NpyArray array{fmt::format("{}{}{}", dtype.size == 1 || dtype.kind == 'V' ? '|' : '<', dtype.kind, dtype.size),
                 *header.shape};

  Index size = dtype.size;
  for (Index extent : array.shape) size = checked::times(size, extent);
  const Index start = reinterpret_cast<const std::uint8_t*>(text.data() + text.size()) - file.bytes.data();
  if (size > std::ssize(file.bytes) - start)
    throw BadInput(fmt::format("truncated: shape {} of {} needs {} bytes, and {} follow the header",
                               shape_text(array.shape), array.dtype, size, std::ssize(file.bytes) - start));
  array.data = slice_of(file, start, size);
  // A named layout takes a table's type from its buffer.
  const std::optional<Type> index_type = dtype.kind == 'i' && dtype.size >= 4
                                             ? type_named(fmt::format("i{}", checked::times(8, dtype.size)))
                                             : std::nullopt;
  array.data.values_type = index_type;
  if (size == 0 || !(*header.fortran_order || dtype.big_endian)) return array;

  const std::span<const std::uint8_t> stored = array.data.bytes;
  Bytes bytes =
      *header.fortran_order ? to_row_major(stored, array.shape, dtype.size) : Bytes(stored.begin(), stored.end());
  if (dtype.big_endian) {
    for (auto element = bytes.begin(); element != bytes.end(); element += dtype.size)
      std::reverse(element, element + dtype.size);
  }
  array.data = StoredBytes::owning(std::move(bytes), index_type);
  return array;
}

NpyArray read_npy(const std::filesystem::path& path) {
  const StoredBytes file = map_file(path);
  NpyArray array = naming_file(path, [&] { return parse_npy(file); });
  array.data.file = FileOrigin{std::filesystem::absolute(path).string()};
  return array;
}

}  // namespace tile_verify
