#pragma once

#include <span>
#include <string_view>

namespace leakwatch {

// A file that the build compiled into the program.
struct EmbeddedFile {
  std::string_view path;
  std::string_view content;
};

}  // namespace leakwatch
