#pragma once

#include <functional>
#include <map>
#include <tuple>

#include "symbolize/sampled/code_map.h"
#include "symbolize/symbolizer.h"

namespace leakwatch {

// Finds the layout of the interpreter that a process has mapped, which blocks. What a file holds is
// remembered. A failure to inspect it is not, since on a busy host the next try may work.
class PythonFinder {
 public:
  using Inspect = std::function<Result<PythonInspection>(const Mapping&, Nanos limit)>;

  explicit PythonFinder(Inspect inspect = inspect_python) : inspect_(std::move(inspect)) {}

  // Absent if the file is no CPython, or the process has gone.
  Result<std::optional<python_layout>> layout_in(int pid, const MappedCode& code);

 private:
  using Version = std::tuple<std::uint64_t, std::uint64_t, std::int64_t, std::int64_t, std::uint64_t>;

  Inspect inspect_;
  std::map<Version, std::optional<python_layout>> known_;
};

}  // namespace leakwatch
