#pragma once

#include <cstdint>
#include <string>

namespace leakwatch {

// As UTF-8. What is no character gives bytes that repair_utf8 will spell out.
inline void append_code_point(std::string& text, std::uint32_t point) {
  const int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
  constexpr std::uint8_t kLeads[] = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(kLeads[following] | (point >> (6 * following)));
  for (int i = following - 1; i >= 0; --i) text += static_cast<char>(0x80 | ((point >> (6 * i)) & 0x3f));
}

}  // namespace leakwatch
