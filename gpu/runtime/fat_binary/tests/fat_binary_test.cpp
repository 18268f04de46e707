// The files are the fuzzer's seeds, which nvcc 13.0 made of `extern "C" __global__ void nothing() {}` with
//   -fatbin --compress-mode=MODE, and PTX for compute_80, compute_90a and compute_100f, and machine code for sm_86.
#include "runtime/fat_binary.hpp"

#include <tile_verify/refusal.hpp>

#include <catch2/catch.hpp>
#include <cstring>

#include "support/files.hpp"

using namespace tile_verify;
using namespace tile_verify::runtime;
using Catch::Contains;

namespace {

std::vector<std::uint8_t> seed(const std::string& name) {
  const std::string text = testing::read_text(testing::source_path("fuzz/corpus/fat_binary/" + name));
  return {text.begin(), text.end()};
}

}  // namespace

TEST_CASE("each GPU gets the newest PTX that it can take, however that is packed") {
  const auto [file, packing] =
      GENERATE(std::pair{"none", Packing::Plain}, std::pair{"speed", Packing::Lz4}, std::pair{"size", Packing::Zstd});
  const std::vector<std::uint8_t> bytes = seed(file);
  const std::vector<Image> images = images_in(bytes);
  CHECK(images.size() == 4);
  CHECK(best_ptx(images, 75) == nullptr);
  for (const auto& [gpu, target] :
       {std::pair{80, "sm_80"}, {86, "sm_80"}, {90, "sm_90a"}, {103, "sm_100f"}, {120, "sm_80"}}) {
    const Image* best = best_ptx(images, gpu);
    REQUIRE(best != nullptr);
    CHECK(best->packing == packing);
    CHECK(best->target.name() == target);
    CHECK(Target::named(target).name() == target);
    CHECK_THAT(text_of(*best), Contains(std::string(".target ") + target + "\n") && Contains(".entry nothing"));
  }
}

TEST_CASE("a fat binary that is cut short anywhere is refused") {
  std::vector<std::uint8_t> bytes = seed("size");
  for (std::size_t size = 0; size < bytes.size(); ++size)
    REQUIRE_THROWS_AS(images_in(std::span(bytes).first(size)), BadInput);
  const std::uint64_t entries_size = bytes.size() - kFatHeaderBytes - 8;
  std::memcpy(&bytes[8], &entries_size, sizeof entries_size);
  CHECK_THROWS_WITH(images_in(bytes), Contains("an entry runs past its end"));
}

TEST_CASE("PTX of another size than stated, or past the limit, is refused") {
  const std::vector<std::uint8_t> bytes = seed(GENERATE("speed", "size"));
  Image image = *best_ptx(images_in(bytes), 80);
  ++image.plain_size;
  CHECK_THROWS_WITH(text_of(image), Contains("damaged"));
  image.plain_size = kMostPtxBytes + 1;
  CHECK_THROWS_WITH(text_of(image), Contains("more than 256 MiB"));
}
