#include "engine/guards/linger_finding.h"

#include <fmt/core.h>

#include <algorithm>

#include "judge/findings/patterns.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kLongestBlockerName = 120;

// "thread poll_queue and 2 more", "redis-server (pid 41)".
std::string name_blockers(const std::vector<ExitBlocker>& blockers) {
  const ExitBlocker& first = blockers.front();
  const std::string target = shorten(first.target, kLongestBlockerName);
  const std::string name = first.type == "process" ? fmt::format("{} (pid {})", target, first.pid)
                                                   : fmt::format("{} {}", first.type, target);
  return blockers.size() == 1 ? name
                              : fmt::format("{} and {} more", name, format_count(std::ssize(blockers) - 1));
}

std::string describe_exit_wait(const RunState& state, const ExitWait& wait) {
  using Kind = ExitWait::Kind;
  if (wait.kind == Kind::job_output)
    return fmt::format("the command ended, but the job's output pipe is held open by {}",
                       name_blockers(wait.blockers));
  const LiveProcess* process = state.find_process(wait.pid);
  const std::string stuck = fmt::format("{} (pid {}) did not exit after the last test",
                                        process ? base_name(process->record.program) : "a process", wait.pid);
  if (wait.kind == Kind::unexplained) return stuck + ", and is idle";
  if (wait.blockers.empty()) return stuck + ": it waits for a lock, or for a thread that no test left";
  const char* verb = wait.kind == Kind::event_loop ? "its event loop is kept alive by"
                     : wait.kind == Kind::pipe     ? "it reads a pipe that is held open by"
                                                   : "it waits for";
  return fmt::format("{}: {} {}", stuck, verb, name_blockers(wait.blockers));
}

std::string advice_on_exit_wait(const ExitWait& wait) {
  if (wait.blockers.empty()) return "Under --linger, `leakwatch report` shows where each thread was.";
  switch (wait.kind) {
    case ExitWait::Kind::threads:
      return "Stop and join the thread in its test's teardown, or make it a daemon.";
    case ExitWait::Kind::event_loop: return "Clear or close it in a teardown. A forced exit only hides it.";
    case ExitWait::Kind::children: return "End the process in its test's teardown, and wait for it.";
    default: return "End the process in a teardown, or send its stdout and stderr to a file.";
  }
}

}  // namespace

Finding linger_finding(const RunState& state, const ExitWait& wait, Nanos waited) {
  Finding finding{
      .kind = FindingKind::stall,
      .severity = Severity::suspect,
      .what = describe_exit_wait(state, wait),
      .subject = "a hang at exit",
      .advice = advice_on_exit_wait(wait),
      .evidence = waited > 0s
                      ? fmt::format("The run had done no work for {}.", format_duration(to_seconds(waited)))
                      : "Whatever reads that pipe to its end waits until the holder has gone."};
  if (wait.blockers.empty()) return finding;
  const ExitBlocker& first = wait.blockers.front();
  finding.subject += ", on " + pattern_of(first.type, first.target);

  std::set<TestId> culprits;
  bool is_certain = true;
  for (const ExitBlocker& blocker : wait.blockers) {
    culprits.insert(blocker.tests.begin(), blocker.tests.end());
    is_certain = is_certain && blocker.is_certain && blocker.tests.size() <= 1;
    if (blocker.origin) finding.origins.push_back({.origin = blocker.origin, .count = 1});
  }
  std::set<std::string_view> names;
  for (const TestId id : culprits) {
    const Test& test = state.tests()[id];
    if (names.insert(test.name).second) finding.tests.push_back(test.name);
    note_package(finding, test);
  }
  finding.one_of = !is_certain && finding.tests.size() > 1;
  if (culprits.empty()) finding.evidence += " It was made outside the tests.";
  if (!is_certain && !culprits.empty())
    finding.evidence += " The cause is inferred from what the tests left.";
  return finding;
}

}  // namespace leakwatch
