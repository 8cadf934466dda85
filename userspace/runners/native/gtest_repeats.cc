#include "runners/native/gtest_repeats.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/text.h"
#include "runners/injection.h"
#include "runners/native/runners.h"
#include "runners/runtime.h"
#include "runners/shell.h"

namespace leakwatch {
namespace {

constexpr std::size_t kGtestsRepeatedOfFinding = 8;
constexpr std::size_t kMaxGtestsRepeated = 100;
constexpr Bytes kKeptWorthRepeating = 128 * kKiB;

// "Suite.Name", or "Prefix/Suite.Name/0".
bool is_gtest_name(std::string_view name) {
  const auto fits = [](unsigned char c) { return std::isalnum(c) || contains("_/.", std::string(1, c)); };
  return std::ranges::count(name, '.') == 1 && std::ranges::all_of(name, fits);
}

// The budget may run out, so those in most doubt come first.
std::vector<const Test*> doubtful_gtests(const Report& report) {
  std::map<std::string_view, int> doubt;
  for (const Finding& finding : report.findings) {
    if (finding.allowed_because || (finding.kind != FindingKind::memory && !is_counted(finding.kind)))
      continue;
    const int rank = finding.severity == Severity::suspect ? 3 : finding.severity == Severity::note ? 2 : 1;
    for (std::size_t i = 0; i < std::min(finding.tests.size(), kGtestsRepeatedOfFinding); ++i)
      doubt[finding.tests[i]] = std::max(doubt[finding.tests[i]], rank);
  }
  std::vector<const Test*> tests;
  std::set<std::string_view> listed;
  for (const Test& test : report.tests) {
    const bool is_doubtful = doubt.contains(test.name) || test.kept_bytes >= kKeptWorthRepeating;
    if (is_doubtful && !test.outcome.empty() && is_gtest_name(test.name) && listed.insert(test.name).second)
      tests.push_back(&test);
  }
  std::ranges::stable_sort(tests, std::greater(), [&](const Test* test) {
    const auto found = doubt.find(test->name);
    return std::pair(found == doubt.end() ? 0 : found->second, test->kept_bytes);
  });
  tests.resize(std::min(tests.size(), kMaxGtestsRepeated));
  return tests;
}

const Process* process_in(const Report& report, int pid, double seconds) {
  const auto found = std::ranges::find_if(report.processes, [&](const Process& process) {
    return process.pid == pid && process.start_seconds + process.seconds >= seconds;
  });
  return found == report.processes.end() ? nullptr : &*found;
}

// A report keeps a command as one line, masked and shortened, so only a plain one can be run again.
std::optional<std::string> own_arguments(const Process& process) {
  std::string arguments;
  const std::vector<std::string_view> words = split(process.command, ' ');
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i].starts_with("--gtest_")) continue;
    if (contains(words[i], "***") || contains(words[i], "…")) return std::nullopt;
    arguments += " " + quoted_for_shell(words[i]);
  }
  return arguments;
}

std::string gtest_repeat_call(const Report& report, const Test& test) {
  const Process* process = process_in(report, test.pid, test.start_seconds);
  if (!process || !runtime_of({process->program}).programs.empty()) return {};
  const auto arguments = own_arguments(*process);
  if (!arguments) return fmt::format("unrepeated {} 'its command line was not kept whole'\n", test.name);
  // Unless told otherwise, ctest runs a program in the folder where it was built.
  const Process* parent = process_in(report, process->parent_pid, process->start_seconds);
  const bool by_ctest = parent && base_name(parent->program) == "ctest";
  const std::string folder =
      by_ctest ? process->program.substr(0, process->program.rfind('/') + 1) : report.run.directory;
  return fmt::format("repeat {0} {1} {2}{3} --gtest_also_run_disabled_tests --gtest_filter={0}{4}\n",
                     test.name, quoted_for_shell(folder), quoted_for_shell(process->program), *arguments,
                     kGtestRepeatSign);
}

}  // namespace

std::string gtest_repeat_script(const Report& report, int budget_seconds) {
  if (std::ranges::count(report.run.runners, googletest_runner().name, &RunnerView::name) == 0) return {};
  std::string calls;
  for (const Test* test : doubtful_gtests(report)) calls += gtest_repeat_call(report, *test);
  if (calls.empty()) return {};
  const auto start = std::ranges::find(adapter_files(), "native/adapter/repeat.sh", &EmbeddedFile::path);
  return fmt::format("{}set_budget {}\n{}", start->content, budget_seconds, calls);
}

}  // namespace leakwatch
