#include "ptx/entry.hpp"

#include "support/spelling.hpp"
#include "support/text.hpp"

#include <cxxabi.h>
#include <fmt/format.h>
#include <tile_verify/refusal.hpp>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace tile_verify::ptx {
namespace {

constexpr std::size_t kMostCandidates = 40;
constexpr std::size_t kNearestCandidates = 5;
constexpr std::uint64_t kMostParameterBytes = 32764;

std::string demangled(std::string_view mangled) {
  std::string name(mangled);
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  return text ? text.get() : name;
}

// nvcc puts a static function in a namespace whose name changes with each compile.
std::string without_hidden_scopes(std::string name) {
  for (std::size_t at = 0; (at = name.find("_INTERNAL_", at)) != std::string::npos;) {
    const std::size_t end = name.find_first_of(":<>(), ", at);
    const bool starts_a_name = at == 0 || std::string_view("<&(, ").find(name[at - 1]) != std::string_view::npos;
    if (starts_a_name && end != std::string::npos && name[end] == ':') {
      name.erase(at, end + 2 - at);
    } else {
      ++at;
    }
  }
  return replace_all(std::move(name), "(anonymous namespace)::", "");
}

// The demangler prints "f<64u, &g, h<int> >" for what a user writes as "f<64,g,h<int>>".
std::string loosely(std::string_view name) {
  std::string loose;
  bool in_number = false;
  for (const char c : without_hidden_scopes(std::string(name))) {
    if (c == ' ' || c == '&' || (in_number && std::string_view("uUlL").find(c) != std::string_view::npos)) continue;
    const bool starts_word = loose.empty() || std::string_view("<,)-").find(loose.back()) != std::string_view::npos;
    in_number = c >= '0' && c <= '9' && (in_number || starts_word);
    loose += c;
  }
  return loose;
}

std::string listed(const std::vector<const Function*>& entries) {
  std::string list;
  for (const Function* entry : std::span(entries).first(std::min(entries.size(), kMostCandidates))) {
    const std::string plain = plain_name(entry->name);
    list += plain == entry->name ? "\n  " + plain : fmt::format("\n  {}   ({})", plain, entry->name);
  }
  if (entries.size() > kMostCandidates) list += fmt::format("\n  and {} more", entries.size() - kMostCandidates);
  return list;
}

// "gather" for "cache::gather<__half, 64>".
std::string_view bare_name(std::string_view name) {
  name = name.substr(0, name.find('<'));
  return name.substr(name.rfind(':') + 1);
}

// A kernel of the right name comes first, whatever its namespace and its template's arguments.
std::vector<const Function*> nearest_entries(const std::vector<const Function*>& entries, const std::string& wanted) {
  constexpr std::size_t kLongest = 200;
  std::multimap<std::pair<std::size_t, std::size_t>, const Function*> by_distance;
  for (const Function* entry : entries) {
    const std::string name = wanted.starts_with("_Z") ? std::string(entry->name) : loosely(plain_name(entry->name));
    const auto distance = [](std::string_view a, std::string_view b) {
      return edit_distance(a.substr(0, kLongest), b.substr(0, kLongest));
    };
    by_distance.emplace(std::pair(distance(bare_name(name), bare_name(wanted)), distance(name, wanted)), entry);
  }
  std::vector<const Function*> nearest;
  for (const auto& [distance, entry] : by_distance) {
    if (nearest.size() < kNearestCandidates) nearest.push_back(entry);
  }
  return nearest;
}

std::string shown(const Dim3& size) { return fmt::format("[{}, {}, {}]", size[0], size[1], size[2]); }

std::string shown(const Declaration& parameter) {
  if (parameter.is_array) return fmt::format("a struct of {} bytes", parameter.size);
  return parameter.is_pointer ? "a pointer" : std::string(name_of(parameter.type));
}

std::string shown(const ArgumentValue& argument) {
  switch (argument.kind) {
    case ValueKind::Integer: return fmt::format("an integer of {} bits", 8 * argument.bytes.size());
    case ValueKind::Float: return fmt::format("a float of {} bits", 8 * argument.bytes.size());
    case ValueKind::Pointer: return "a pointer";
    default: return fmt::format("a struct of {} bytes", argument.bytes.size());
  }
}

bool fits(const ArgumentValue& argument, const Declaration& parameter) {
  const std::uint64_t size = argument.bytes.size();
  // alignas() pads a struct beyond what its fields show.
  if (argument.kind == ValueKind::Struct) return aligned_up(size, parameter.alignment) == parameter.size;
  if (size != parameter.size) return false;
  if (parameter.is_pointer) return argument.kind == ValueKind::Pointer;
  if (parameter.is_array || is_untyped(parameter.type)) return true;
  return is_float(parameter.type) == (argument.kind == ValueKind::Float);
}

}  // namespace

std::string plain_name(std::string_view mangled) {
  std::string name = demangled(mangled);
  // A function's own variable is "f(int)::x".
  const std::size_t last = name.ends_with(')') ? name.size() - 1 : name.rfind(")::");
  if (last == std::string::npos || name.substr(0, last).ends_with("(anonymous namespace")) return name;
  std::size_t first = last;
  for (int depth = 1; depth > 0 && first > 0;) {
    --first;
    depth += (name[first] == ')' ? 1 : 0) - (name[first] == '(' ? 1 : 0);
  }
  name.erase(first, last + 1 - first);
  return without_hidden_scopes(name.starts_with("void ") ? name.substr(5) : name);
}

const Function& find_entry(const Module& module, std::string_view name) {
  if (const Function* exact = module.function(name); exact && exact->is_entry && exact->body) return *exact;
  std::vector<const Function*> entries;
  std::vector<const Function*> matches;
  const std::string wanted = loosely(name);
  for (const auto& [mangled, function] : module.functions()) {
    if (!function.is_entry || !function.body) continue;
    entries.push_back(&function);
    if (loosely(plain_name(mangled)) == wanted) matches.push_back(&function);
  }
  if (matches.size() == 1) return *matches.front();
  if (entries.empty()) {
    throw BadInput(fmt::format("{} has no kernel at all; a template needs an explicit instantiation", module.name()));
  }
  if (matches.empty()) {
    const std::string lead =
        entries.size() > kNearestCandidates ? fmt::format("The nearest of its {}", entries.size()) : "It has";
    throw BadInput(fmt::format("{} has no kernel named \"{}\". {}:{}", module.name(), name, lead,
                               listed(nearest_entries(entries, wanted))));
  }
  throw BadInput(fmt::format("{} has {} kernels named \"{}\". Give the mangled name of one:{}", module.name(),
                             matches.size(), name, listed(matches)));
}

bool uses_dynamic_shared(const Module& module, const Function& entry) {
  Lexer lexer = *entry.body;
  int depth = 0;
  do {
    const Token token = lexer.take();
    if (token.kind == TokenKind::End) break;
    depth += (token.text == "{" ? 1 : 0) - (token.text == "}" ? 1 : 0);
    const Declaration* variable = token.kind == TokenKind::Word ? module.variable(token.text) : nullptr;
    if (variable != nullptr && variable->is_extern && variable->space == StateSpace::Shared) return true;
  } while (depth > 0);
  return false;
}

void check_shape(const Function& entry, const Shape& shape) {
  const auto refuse = [&](const std::string& cause) { throw BadInput(plain_name(entry.name) + ": " + cause); };
  const auto within = [](const Dim3& size, const Dim3& most) {
    return std::ranges::equal(size, most, [](auto extent, auto limit) { return extent >= 1 && extent <= limit; });
  };
  if (!within(shape.grid, {0x7FFFFFFF, 65535, 65535})) {
    refuse("no GPU launches a grid of " + shown(shape.grid) +
           ": each extent is at least 1, and y and z at most 65,535");
  }
  if (!within(shape.block, {1024, 1024, 64}) || volume_of(shape.block) > 1024) {
    refuse("no GPU launches a block of " + shown(shape.block) + ": it has 1 to 1,024 threads, and at most 64 along z");
  }
  if (entry.required_block && shape.block != *entry.required_block) {
    refuse(fmt::format("the block is {}, but the kernel requires {} (.reqntid)", shown(shape.block),
                       shown(*entry.required_block)));
  }
  if (entry.largest_block && volume_of(shape.block) > volume_of(*entry.largest_block)) {
    refuse(fmt::format("the block has {} threads, but the kernel's launch bounds allow {} (.maxntid)",
                       volume_of(shape.block), volume_of(*entry.largest_block)));
  }
  if (shape.shared_bytes > kMostSharedBytes) {
    refuse(fmt::format("no GPU gives a block {} bytes of shared memory", shape.shared_bytes));
  }
}

std::vector<std::uint64_t> parameter_offsets(const Function& entry) {
  std::vector<std::uint64_t> offsets;
  std::uint64_t end = 0;
  for (const Declaration& parameter : entry.parameters) {
    offsets.push_back(aligned_up(end, parameter.alignment));
    end = offsets.back() + parameter.size;
    if (end > kMostParameterBytes) {
      throw BadInput(fmt::format("{}: its parameters exceed {} bytes", plain_name(entry.name), kMostParameterBytes));
    }
  }
  offsets.push_back(end);
  return offsets;
}

ArgumentValue ArgumentValue::of(ValueKind kind, std::uint64_t bits, std::size_t size) {
  ArgumentValue value{kind, std::vector<std::uint8_t>(size)};
  for (std::size_t i = 0; i < size; ++i) value.bytes[i] = static_cast<std::uint8_t>(bits >> 8 * i);
  return value;
}

std::vector<std::uint8_t> pack_parameters(const Function& entry, std::span<const ArgumentValue> arguments) {
  if (arguments.size() != entry.parameters.size()) {
    std::string signature;
    for (const Declaration& parameter : entry.parameters)
      signature += (signature.empty() ? "" : ", ") + shown(parameter);
    throw BadInput(fmt::format("{} takes {} arguments ({}), but is given {}", plain_name(entry.name),
                               entry.parameters.size(), signature, arguments.size()));
  }
  const std::vector<std::uint64_t> offsets = parameter_offsets(entry);
  std::vector<std::uint8_t> bytes(offsets.back());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!fits(arguments[i], entry.parameters[i])) {
      throw BadInput(fmt::format("{}: args[{}] is {}, but the parameter is {}", plain_name(entry.name), i,
                                 shown(arguments[i]), shown(entry.parameters[i])));
    }
    std::ranges::copy(arguments[i].bytes, bytes.data() + offsets[i]);
  }
  return bytes;
}

}  // namespace tile_verify::ptx
