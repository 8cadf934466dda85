#pragma once

#include <map>
#include <tuple>

#include "symbolize/sampled/code_map.h"
#include "symbolize/symbolizer.h"

namespace leakwatch {

// Finds the layout of the interpreter that a process has mapped. Each file is inspected once, which blocks.
class PythonFinder {
 public:
  std::optional<python_layout> layout_in(int pid, const MappedCode& code);

 private:
  using Version = std::tuple<std::uint64_t, std::uint64_t, std::int64_t, std::int64_t, std::uint64_t>;
  std::map<Version, std::optional<python_layout>> known_;
};

}  // namespace leakwatch
