#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "model/text.h"

namespace leakwatch {

// Each target defines this. Besides what it expects, it must not crash, throw, hang or leak.
void fuzz(std::string_view input);

inline void expect(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "expected that %s\n", what);
  std::abort();
}

inline bool is_utf8(std::string_view text) { return repair_utf8(text) == text; }

}  // namespace leakwatch

// NOLINTNEXTLINE(misc-definitions-in-headers): a program includes this once
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  leakwatch::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
