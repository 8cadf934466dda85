#include "runners/runner.h"

#include <algorithm>

#include "model/text.h"
#include "runners/runtime.h"

namespace leakwatch {

std::span<const Runner> known_runners() {
  static const std::vector<Runner> runners = [] {
    std::vector<Runner> all;
    for (const Runtime& runtime : known_runtimes())
      std::ranges::copy(runtime.runners, std::back_inserter(all));
    return all;
  }();
  return runners;
}

RunnerSignals runner_signals() {
  RunnerSignals signals;
  for (const Runner& runner : known_runners()) {
    std::ranges::copy(runner.phrases, std::back_inserter(signals.phrases));
    std::ranges::copy(runner.variables, std::back_inserter(signals.variables));
    if (!runner.opens_test_threads.empty()) signals.opens_test_threads = runner.opens_test_threads;
  }
  for (const Runtime& runtime : known_runtimes())
    std::ranges::copy(runtime.heap_limit_phrases, std::back_inserter(signals.phrases));
  return signals;
}

std::string_view find_argument(const Program& program, std::string_view pattern) {
  for (const std::string& argument : program.arguments) {
    if (glob_match(pattern, argument)) return argument;
  }
  return {};
}

std::string_view argument_after(const Program& program, std::string_view pattern) {
  for (std::size_t i = 1; i < program.arguments.size(); ++i) {
    if (glob_match(pattern, program.arguments[i - 1])) return program.arguments[i];
  }
  return {};
}

bool runs(const Program& program, std::string_view name_pattern) {
  if (glob_match(name_pattern, base_name(program.path))) return true;
  const Runtime& runtime = runtime_of(program);
  if (!runtime.is_interpreter) return false;
  if (program.arguments.empty()) return glob_match(name_pattern, program.title);  // it was adopted
  for (std::size_t i = 1; i < program.arguments.size(); ++i) {
    if (!program.arguments[i].starts_with('-'))
      return glob_match(name_pattern, base_name(program.arguments[i]));
    if (runtime.takes_value(program.arguments[i])) ++i;
  }
  return false;
}

std::string_view variable_of(const Program& program, std::string_view name) {
  for (const std::string_view entry : program.variables) {
    if (entry.starts_with(name) && entry.substr(name.size()).starts_with('='))
      return entry.substr(name.size() + 1);
  }
  return {};
}

}  // namespace leakwatch
