#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace leakwatch {

// How the service knows a test runner as it starts.
struct RunnerRule {
  std::string_view runner;
  std::string_view invocation;  // a glob
  bool is_worker = false;       // the run is its parent's
};

// A command line without its interpreter and its program's folder, and with a space after each word:
// `python3 -u -m pytest -x` and `/usr/bin/python3 venv/bin/pytest -x` are both "pytest -x ".
std::string invocation_of(std::span<const std::string> arguments);

std::optional<RunnerRule> recognise_runner(std::span<const std::string> arguments);
bool is_runner_worker(std::span<const std::string> arguments);

}  // namespace leakwatch
