#include <algorithm>

#include "judge/findings/rules.h"
#include "model/text.h"
#include "runners/runtime.h"

namespace leakwatch {
namespace {

const Runtime* runtime_of_test(const std::string& name, const Report& report) {
  const auto test = std::ranges::find(report.tests, name, &Test::name);
  if (test == report.tests.end()) return nullptr;
  const auto process = std::ranges::find(report.processes, test->pid, &Process::pid);
  if (process == report.processes.end()) return nullptr;
  const Runtime& by_program = runtime_of({.path = process->program});
  if (!by_program.programs.empty()) return &by_program;

  // A compiled program's name does not show its language, but its runner does.
  const auto was_seen = [&](const Runner& runner) {
    return std::ranges::count(report.run.runners, runner.name, &RunnerView::name) > 0;
  };
  for (const Runtime& runtime : known_runtimes()) {
    if (runtime.programs.empty() && std::ranges::any_of(runtime.runners, was_seen)) return &runtime;
  }
  return &by_program;
}

bool came_through(const Finding& finding, const FramePattern& pattern) {
  if (pattern.file == "*" && pattern.function == "*") return true;
  return !finding.stacks.empty() &&
         std::ranges::any_of(finding.stacks.front().frames, [&](const Frame& frame) {
           return glob_match(pattern.file, frame.file) && glob_match(pattern.function, frame.function);
         });
}

}  // namespace

std::string advice_for(const Finding& finding, const Report& report) {
  if (!is_counted(finding.kind) || finding.fate != Fate::held || finding.tests.empty()) return {};
  const Runtime* runtime = runtime_of_test(finding.tests.front(), report);
  if (!runtime) return {};
  for (const Advice& advice : runtime->conventions.advice) {
    if (glob_match(advice.thing, finding.subject) && came_through(finding, advice.through))
      return std::string(advice.text);
  }
  return {};
}

}  // namespace leakwatch
