#include "files/gguf.hpp"

#include "files/mapped_file.hpp"
#include "support/checked.hpp"
#include "support/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <unordered_set>

namespace tile_verify {
namespace {

struct GgmlType {
  std::uint32_t id;
  std::string_view name;
  Index block_values;
  Index block_bytes;
};

constexpr auto kGgmlTypes = std::to_array<GgmlType>({
    {0, "F32", 1, 4},         {1, "F16", 1, 2},         {2, "Q4_0", 32, 18},      {3, "Q4_1", 32, 20},
    {6, "Q5_0", 32, 22},      {7, "Q5_1", 32, 24},      {8, "Q8_0", 32, 34},      {9, "Q8_1", 32, 36},
    {10, "Q2_K", 256, 84},    {11, "Q3_K", 256, 110},   {12, "Q4_K", 256, 144},   {13, "Q5_K", 256, 176},
    {14, "Q6_K", 256, 210},   {15, "Q8_K", 256, 292},   {16, "IQ2_XXS", 256, 66}, {17, "IQ2_XS", 256, 74},
    {18, "IQ3_XXS", 256, 98}, {19, "IQ1_S", 256, 50},   {20, "IQ4_NL", 32, 18},   {21, "IQ3_S", 256, 110},
    {22, "IQ2_S", 256, 82},   {23, "IQ4_XS", 256, 136}, {24, "I8", 1, 1},         {25, "I16", 1, 2},
    {26, "I32", 1, 4},        {27, "I64", 1, 8},        {28, "F64", 1, 8},        {29, "IQ1_M", 256, 56},
    {30, "BF16", 1, 2},       {34, "TQ1_0", 256, 54},   {35, "TQ2_0", 256, 66},   {39, "MXFP4", 32, 17},
    {40, "NVFP4", 64, 36},    {41, "Q1_0", 128, 18},
});

// The types of metadata values, and the bytes of those that have a fixed size.
constexpr std::uint32_t kMetadataU16 = 2;
constexpr std::uint32_t kMetadataU32 = 4;
constexpr std::uint32_t kMetadataString = 8;
constexpr std::uint32_t kMetadataArray = 9;
constexpr std::array<Index, 13> kMetadataBytes{1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

constexpr int kMaxArrayDepth = 8;
constexpr std::uint32_t kMaxGgufRank = 8;
constexpr Index kMaxGgufTensors = Index{1} << 20;

class GgufCursor {
 public:
  explicit GgufCursor(std::span<const std::uint8_t> file) : file_(file) {}

  Index position() const { return position_; }

  [[noreturn]] void fail(const std::string& cause) const {
    throw BadInput(fmt::format("byte {}: {}", position_, cause));
  }

  const std::uint8_t* take(Index size) {
    if (size > std::ssize(file_) - position_)
      fail(fmt::format("truncated: its header needs {} more bytes, and {} are left", size,
                       std::ssize(file_) - position_));
    position_ += size;
    return file_.data() + position_ - size;
  }

  std::uint16_t u16() { return read<std::uint16_t>(); }
  std::uint32_t u32() { return read<std::uint32_t>(); }

  Index count() {
    const auto value = read<Index>();
    if (value < 0) fail(fmt::format("a size of {} is past 2^63", static_cast<std::uint64_t>(value)));
    return value;
  }

  std::string_view string() {
    const Index size = count();
    return {reinterpret_cast<const char*>(take(size)), static_cast<std::size_t>(size)};
  }

  void skip_values(std::uint32_t type, Index values, int depth = 0) {
    if (type >= kMetadataBytes.size()) fail(fmt::format("a metadata value has the unknown type {}", type));
    if (depth > kMaxArrayDepth) fail(fmt::format("metadata arrays are nested more than {} deep", kMaxArrayDepth));
    if (type == kMetadataString) {
      for (Index i = 0; i < values; ++i) string();
    } else if (type == kMetadataArray) {
      for (Index i = 0; i < values; ++i) {
        const std::uint32_t element = u32();
        skip_values(element, count(), depth + 1);
      }
    } else {
      take(checked::times(values, kMetadataBytes[type]));
    }
  }

 private:
  template <class T>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof value), sizeof value);
    return value;
  }

  std::span<const std::uint8_t> file_;
  Index position_ = 0;
};

void read_gguf_version(GgufCursor& cursor) {
  cursor.take(4);
  const std::uint32_t version = cursor.u32();
  if (version != 0 && (version & 0xFFFF) == 0) throw BadInput("it is big-endian, and only little-endian GGUF is read");
  if (version != 2 && version != 3) throw BadInput(fmt::format("its version is {}, and 2 and 3 are known", version));
}

// All that matters here of what comes before the tensors' entries.
struct GgufHeader {
  Index tensors = 0;
  std::uint32_t alignment = 32;
  Index parts = 1;
};

GgufHeader read_gguf_header(GgufCursor& cursor) {
  read_gguf_version(cursor);
  GgufHeader header{.tensors = cursor.count()};
  if (header.tensors > kMaxGgufTensors)
    cursor.fail(fmt::format("it claims {} tensors; the limit is {}", header.tensors, kMaxGgufTensors));
  for (Index entries = cursor.count(); entries > 0; --entries) {
    const std::string_view key = cursor.string();
    const std::uint32_t type = cursor.u32();
    if (key == "general.alignment") {
      header.alignment = type == kMetadataU32 ? cursor.u32() : 0;
      if (!std::has_single_bit(header.alignment)) cursor.fail("general.alignment is not a u32 power of two");
    } else if (key == "split.count" && type == kMetadataU16) {
      header.parts = std::max<Index>(1, cursor.u16());
    } else {
      cursor.skip_values(type, 1);
    }
  }
  return header;
}

struct TensorEntry {
  std::string_view name;
  std::vector<Index> shape;
  std::uint32_t type = 0;
  Index offset = 0;  // From the start of the data.
};

TensorEntry read_tensor_entry(GgufCursor& cursor) {
  TensorEntry entry{cursor.string()};
  const std::uint32_t rank = cursor.u32();
  if (rank > kMaxGgufRank) cursor.fail(fmt::format("tensor {} claims {} dims", excerpt(entry.name), rank));
  for (std::uint32_t i = 0; i < rank; ++i) entry.shape.insert(entry.shape.begin(), cursor.count());
  entry.type = cursor.u32();
  entry.offset = cursor.count();
  return entry;
}

NamedTensor locate_tensor(const StoredBytes& file, Index data_start, const TensorEntry& entry) {
  Index values = 1;
  for (Index extent : entry.shape) values = checked::times(values, extent);
  const auto type = std::ranges::find(kGgmlTypes, entry.type, &GgmlType::id);
  if (type == kGgmlTypes.end()) return {std::string(entry.name), fmt::format("type {}", entry.type), entry.shape};

  const Index row = entry.shape.empty() ? 1 : entry.shape.back();
  if (row % type->block_values != 0)
    throw BadInput(fmt::format("tensor {}: rows of {} values are not whole {} blocks of {}", excerpt(entry.name), row,
                               type->name, type->block_values));
  const Index start = checked::plus(data_start, entry.offset);
  const Index size = checked::times(values / type->block_values, type->block_bytes);
  if (size > std::ssize(file.bytes) - start)
    throw BadInput(fmt::format("truncated: tensor {} has {} bytes from byte {}, and the file ends at byte {}",
                               excerpt(entry.name), size, start, file.bytes.size()));
  return {std::string(entry.name), std::string(type->name), entry.shape, slice_of(file, start, size)};
}

}  // namespace

bool is_gguf(std::span<const std::uint8_t> file) {
  return file.size() >= 4 && std::memcmp(file.data(), "GGUF", 4) == 0;
}

std::vector<NamedTensor> parse_gguf(const StoredBytes& file) {
  if (!is_gguf(file.bytes)) throw BadInput(R"(not a GGUF file: it does not start with "GGUF")");
  GgufCursor cursor(file.bytes);
  const GgufHeader header = read_gguf_header(cursor);

  std::vector<TensorEntry> entries;
  std::unordered_set<std::string_view> names;
  while (std::ssize(entries) < header.tensors) {
    entries.push_back(read_tensor_entry(cursor));
    if (!names.insert(entries.back().name).second) cursor.fail("two tensors are named " + excerpt(entries.back().name));
  }
  const Index data_start = ceil_div(cursor.position(), header.alignment) * header.alignment;
  std::vector<NamedTensor> tensors;
  tensors.reserve(entries.size());
  for (const TensorEntry& entry : entries) tensors.push_back(locate_tensor(file, data_start, entry));
  return tensors;
}

Index gguf_parts(std::span<const std::uint8_t> file) {
  GgufCursor cursor(file);
  return read_gguf_header(cursor).parts;
}

StoredBytes gguf_tensor(const StoredBytes& file, std::string_view name) {
  const std::vector<NamedTensor> tensors = parse_gguf(file);
  const NamedTensor& tensor = tensors[find_tensor(tensors, name)];
  if (!tensor.data) throw BadInput(fmt::format("tensor {} has {}, whose size is unknown", excerpt(name), tensor.type));
  return *tensor.data;
}

}  // namespace tile_verify
