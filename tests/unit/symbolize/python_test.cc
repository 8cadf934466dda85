#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cstring>

#include "model/text.h"
#include "symbolize/python/code.h"
#include "symbolize/python/reader.h"

namespace leakwatch {
namespace {

using namespace std::string_literals;

// co_linetable of one function with a gap of 300 lines and a call over two, and its co_lines().
struct LineFixture {
  int minor_version;
  std::string table;
  std::vector<std::pair<int, int>> ends_and_lines;
};

const LineFixture kLineFixtures[] = {
    {10,
     "\x08\x01\x00\x7f\x00\x7f\x08\x2f\x04\x01\x02\x01\x06\xff\x04\x02"s,
     {{8, 2}, {16, 303}, {20, 304}, {22, 305}, {28, 304}, {32, 306}}},
    {13,
     "\x80\x00\xd8\x08\x09\x88\x41\x89\x05\x80\x41\xf3\x5a\x09\x00\x0e\x0f\x88\x01\xdc\x0c\x0d\x88\x61"
     "\xd8\x0e\x0f\xf3\x03\x01\x0d\x11\x8a\x01\xf1\x03\x00\x0e\x0f\xf0\x06\x00\x0c\x0d\x80\x48"s,
     {{2, 1}, {12, 2}, {22, 303}, {34, 304}, {36, 305}, {50, 304}, {54, 303}, {58, 306}}},
};

}  // namespace

TEST_CASE("each instruction has the line that Python gives it, or none if the table is cut short") {
  for (const auto& [version, table, ends_and_lines] : kLineFixtures) {
    int offset = 0;
    for (const auto& [end, line] : ends_and_lines) {
      for (; offset < end; offset += 2) {
        CHECK(python_frame({version, "f", "f.py", 1, table}, offset).line == line);
        for (std::size_t size = 0; size < table.size(); ++size) {
          CHECK(python_frame({version, "f", "f.py", 1, table.substr(0, size)}, offset).line.value_or(line) ==
                line);
        }
      }
    }
    CHECK_FALSE(python_frame({version, "f", "f.py", 1, table}, offset).line);
  }
}

TEST_CASE("strings of every width become UTF-8") {
  CHECK(python_text("gr\xf6\xdf", 1) == "größ");
  CHECK(python_text("\x27\x59\x0f\x5c", 2) == "大小");
  CHECK(python_text("\x0d\xf4\x01\x00"s, 4) == "🐍");
  CHECK(rc::check([](const std::string& characters, std::uint8_t width) {
    const std::string text = python_text(characters, width % 8);
    RC_ASSERT(repair_utf8(text) == text);
  }));
}

TEST_CASE("memory in which every list is a cycle is read to an end, and gives no frame") {
  constexpr Address kEverything = 0x1000;
  const Memory memory = [&](Address, std::span<char> buffer) {
    std::memcpy(buffer.data(), &kEverything, std::min(buffer.size(), sizeof kEverything));
    return true;
  };
  const auto threads = read_python_threads({.code_type_address = 0x2000, .minor_version = 12}, memory);
  REQUIRE_FALSE(threads.empty());
  CHECK(std::ranges::none_of(threads,
                             [](const auto& thread) { return thread.complete || thread.frames.size(); }));
}

}  // namespace leakwatch
