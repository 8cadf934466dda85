#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/stack.h"

namespace leakwatch {

// What a frame needs of its code object.
struct PythonCode {
  int minor_version = 0;
  std::string name;
  std::string file;
  int first_line = 0;
  std::string line_table;  // may be cut short
};

// The frame at a byte offset into the instructions. It has no line if the table gives none.
Frame python_frame(const PythonCode& code, std::int64_t offset);

// UTF-8 from the characters of a str, which are 1, 2 or 4 bytes wide.
std::string python_text(std::string_view characters, unsigned width);

}  // namespace leakwatch
