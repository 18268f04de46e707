// Holds a kernel that quantizes to a recipe, bit for bit, over many shapes. docs/quantizers.md describes the file.
#pragma once

#include <tile_verify/verdict.hpp>

#include <filesystem>
#include <functional>

namespace tile_verify {

// One case of a quantizer's file, and the outputs that a launch fills. An unknown name throws BadInput.
class QuantizerRun {
 public:
  virtual ~QuantizerRun() = default;

  // A variable whose value is one integer.
  virtual Index operator[](std::string_view variable) const = 0;
  // "output", or a buffer that the output computes. It has its initial bytes.
  virtual std::span<std::uint8_t> output(std::string_view name = "output") = 0;

  // A copy of an input, as values of T.
  template <class T = std::uint8_t>
  std::vector<T> buffer(std::string_view name) const {
    const Buffer& found = buffer_named(name);
    std::vector<T> values(static_cast<std::size_t>(found.size()) / sizeof(T));
    found.read(0, {reinterpret_cast<std::uint8_t*>(values.data()), values.size() * sizeof(T)});
    return values;
  }

 private:
  virtual const Buffer& buffer_named(std::string_view name) const = 0;
};

// Runs your kernel. What it throws leaves the check.
using QuantizerLaunch = std::function<void(QuantizerRun& run)>;

struct QuantizerOptions {
  Index cases = 300;
  std::uint64_t seed = 1;
  int threads = 1;                 // More only if the launch may run on several at once.
  std::filesystem::path failures;  // A folder for the shrunk failure, as a file that replays. Empty: it is not saved.
};

// Both throw BadInput for a description that is refused. The verdict's `failing` stays empty.
Verdict check_quantizer(const std::filesystem::path& file, const QuantizerLaunch& launch,
                        const QuantizerOptions& options = {});
Verdict check_quantizer_text(std::string_view text, const QuantizerLaunch& launch,
                             const QuantizerOptions& options = {});

}  // namespace tile_verify
