#include "model/text.h"

#include <doctest/doctest.h>
#include <rapidcheck.h>

namespace leakwatch {

TEST_CASE("bytes that are not UTF-8 are spelled out") {
  CHECK(repair_utf8("größe 大小") == "größe 大小");
  CHECK(repair_utf8("a\xff\xc0\xaf") == "a\\xff\\xc0\\xaf");
  CHECK(repair_utf8("\xed\xa0\x80") == "\\xed\\xa0\\x80");
}

TEST_CASE("printable text holds no escape and no log command") {
  CHECK(printable("a.py::test[x]") == "a.py::test[x]");
  CHECK(printable("\x1b[2J\n::error::x") == "\\x1b[2J\\x0a::error::x");
  CHECK(printable("  ::error::x") == "  \\x3a:error::x");
  CHECK(printable("a ##[error]x") == "a \\x23#[error]x");
  CHECK(printable("\xc2\x9b") == "\\x9b");
  CHECK(rc::check([](const std::string& text) {
    const std::string inert = printable(text);
    RC_ASSERT(repair_utf8(inert) == inert);
    for (const char c : inert) RC_ASSERT(static_cast<unsigned char>(c) >= 0x20);
  }));
}

TEST_CASE("shortening keeps both ends and whole characters") {
  CHECK(shorten("short", 5) == "short");
  CHECK(shorten("大小大小大小大小", 5) == "大小…大小");
}

TEST_CASE("globs take brackets literally") {
  CHECK(glob_match("*::test_a[1]", "t.py::test_a[1]"));
  CHECK(glob_match("a?c*", "aöc"));
  CHECK_FALSE(glob_match("*::test_a[12]", "t.py::test_a[1]"));
  CHECK_FALSE(glob_match("", "a"));
}

}  // namespace leakwatch
