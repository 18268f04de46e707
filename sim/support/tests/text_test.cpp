#include "support/text.hpp"

#include "support/escape.hpp"
#include "support/hash.hpp"

#include <catch2/catch.hpp>

namespace tile_verify {
namespace {

TEST_CASE("control characters and stray bytes are shown as escapes") {
  CHECK(printable("a\x1b[2J\n\"b\" \\ h\u00e9") == "a\\x1b[2J\\n\"b\" \\ h\u00e9");
  CHECK(printable("\xff"
                  "ab\xc3") == "\\xffab\\xc3");
  CHECK(printable("\u009b") == "\\x9b");
  CHECK(printable_lines("a\n\tb") == "a\n\\tb");
}

TEST_CASE("a name stays one word of a command, and one file of its folder") {
  CHECK(shell_word("failures/a-1.json") == "failures/a-1.json");
  CHECK(shell_word("it's $(x)") == "'it'\\''s $(x)'");
  CHECK(file_name_from("../../etc/x") == "______etc_x");
  CHECK(file_name_from("-rf") == "_rf");
  CHECK(file_name_from("") == "case");
}

TEST_CASE("counts and sizes read as people write them") {
  CHECK(count_text(-18432) == "-18,432");
  CHECK(count_text(1, "cell") == "1 cell");
  CHECK(size_text(1023) == "1,023 bytes");
  CHECK(size_text(Index{3} << 29) == "1.5 GiB");
}

TEST_CASE("the hash is xxHash's") { CHECK(content_hash("") == "99aa06d3014798d86001c324468d497f"); }

}  // namespace
}  // namespace tile_verify
