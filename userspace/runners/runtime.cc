#include "runners/runtime.h"

#include <algorithm>

#include "model/text.h"

namespace leakwatch {
namespace {

bool matches_any(const std::vector<std::string_view>& patterns, std::string_view text) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) { return glob_match(pattern, text); });
}

}  // namespace

bool Runtime::takes_value(std::string_view option) const {
  return !contains(option, "=") && matches_any(options_with_values, option);
}

bool Runtime::owns_thread(std::string_view title) const { return matches_any(own_threads, title); }

const Runtime& runtime_of(const Program& program, std::string_view runner) {
  for (const Runtime& runtime : known_runtimes()) {
    if (matches_any(runtime.programs, base_name(program.path)) || matches_any(runtime.programs, runner))
      return runtime;
  }
  return known_runtimes().front();
}

}  // namespace leakwatch
