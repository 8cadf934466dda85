#include "judge/findings/basic_mode.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "model/mode.h"
#include "model/names.h"
#include "model/text.h"
#include "runners/recognition.h"

namespace leakwatch {
namespace {

constexpr std::array kKindsOfBasicMode{FindingKind::memory,    FindingKind::handles, FindingKind::threads,
                                       FindingKind::processes, FindingKind::tasks,   FindingKind::slope,
                                       FindingKind::death,     FindingKind::ceiling, FindingKind::stall};

constexpr const char* kUnseenInBasicMode =
    "files left in tmpfs or on disk, ports, containers, refused calls, short-lived processes, and the native "
    "code that opened or allocated something. Basic mode cannot see these.";

// The probes know their tests by what they print.
constexpr std::array<std::string_view, 3> kRunnersSeenByOutput{"googletest", "cargo test", "ctest"};
// Each of their tests is a process, which may come and go between two looks.
constexpr std::array<std::string_view, 4> kRunnersSeenByProcess{"nextest", "bats", "prove", "bazel"};

std::set<std::string_view> runners_among(const std::vector<Process>& processes) {
  std::set<std::string_view> runners;
  for (const Process& process : processes) {
    const auto words = split(process.command, ' ');
    if (const auto rule = recognise_runner(std::vector<std::string>(words.begin(), words.end())))
      runners.insert(rule->runner);
  }
  return runners;
}

}  // namespace

void note_limits_of_basic_mode(Report& report) {
  Run& run = report.run;
  if (run.mode != kBasicMode) return;
  run.checked_kinds.clear();
  for (const FindingKind kind : kKindsOfBasicMode) run.checked_kinds.emplace_back(name_of(kind));

  std::vector<std::string> sentences;
  for (const std::string_view runner : runners_among(report.processes)) {
    // A program is taken for GoogleTest's by its name alone, so that is said only where it explains
    // something.
    if (runner == "googletest" && !report.tests.empty()) continue;
    if (std::ranges::count(kRunnersSeenByOutput, runner) > 0) {
      sentences.push_back(
          fmt::format("{} names its tests in its output, which basic mode does not read. Use the kernel's "
                      "view, or mark them.",
                      runner));
    } else if (std::ranges::count(kRunnersSeenByProcess, runner) > 0) {
      sentences.push_back(fmt::format(
          "{} runs each test as a process, and basic mode misses those that end within 25 ms.", runner));
    }
  }
  if (sentences.empty() && report.tests.empty()) {
    sentences.emplace_back(
        "no test reached the agent. In basic mode that takes an adapter (on the JVM, Java 16 or later) or "
        "`leakwatch mark`, and the variables that `run` sets.");
  }
  run.unchecked.insert(run.unchecked.begin(), sentences.begin(), sentences.end());
  run.unchecked.emplace_back(kUnseenInBasicMode);
}

}  // namespace leakwatch
