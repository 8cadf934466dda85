#include <algorithm>

#include "judge/findings/rules.h"
#include "model/text.h"
#include "runners/runtime.h"

namespace leakwatch {

std::string advice_for(const Leftover& leftover, const Report& report) {
  if (leftover.blame.tests.empty() || leftover.runner_was_killed) return {};
  const int pid = report.tests[leftover.blame.tests.front()].pid;
  const auto process = std::ranges::find(report.processes, pid, &Process::pid);
  if (process == report.processes.end()) return {};
  // A compiled program's name does not show its language, but its runner does.
  const auto has_a_runner_here = [&](const Runtime& runtime) {
    return runtime.programs.empty() && std::ranges::any_of(runtime.runners, [&](const Runner& runner) {
             return std::ranges::count(report.run.runners, runner.name, &RunnerView::name) > 0;
           });
  };
  const Runtime* runtime = &runtime_of({.path = process->program});
  if (runtime->programs.empty()) {
    const auto by_runner = std::ranges::find_if(known_runtimes(), has_a_runner_here);
    if (by_runner != known_runtimes().end()) runtime = &*by_runner;
  }
  const std::string thing = leftover.type + " " + leftover.target;
  for (const Advice& advice : runtime->conventions.advice) {
    if (glob_match(advice.thing, thing)) return std::string(advice.text);
  }
  return {};
}

}  // namespace leakwatch
