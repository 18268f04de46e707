#include "files/named_tensor.hpp"

#include "support/spelling.hpp"

#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

namespace tile_verify {

std::size_t find_tensor(std::span<const NamedTensor> tensors, std::string_view name) {
  std::vector<std::string_view> names;
  for (const NamedTensor& tensor : tensors) {
    if (tensor.name == name) return names.size();
    names.emplace_back(tensor.name);
  }
  throw BadInput(fmt::format("there is no tensor {}; {}", excerpt(name), suggestion(name, names)));
}

}  // namespace tile_verify
