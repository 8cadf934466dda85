#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/units.h"

namespace leakwatch {

struct Frame {
  std::string function;
  std::string file;  // the source file, or the binary where that is unknown
  std::optional<int> line;

  auto operator<=>(const Frame&) const = default;
};

struct Stack {
  std::string language;       // "native", "python"…
  std::vector<Frame> frames;  // innermost first
  std::optional<int> pid;
  std::optional<int> tid;
  std::string thread;                 // its name
  std::optional<Bytes> bytes;         // the memory that this code took, where the stack is an origin
  std::optional<std::int64_t> count;  // likewise, the handles
  std::string note;                   // why frames are missing, or what the thread waits on
};

}  // namespace leakwatch
