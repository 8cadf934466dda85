#include <fmt/core.h>

#include <csignal>
#include <cstring>

#include "judge/findings/rules.h"
#include "model/mode.h"
#include "model/text.h"

namespace leakwatch {
namespace {

std::string signal_name(int signal) {
  const char* name = sigabbrev_np(signal);
  return name ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

std::string advice_after(const Process& process) {
  const Ending& ending = process.ending;
  if (ending.kind == EndingKind::oom_killed) {
    return "The victim need not be the culprit: `leakwatch export` shows who held the memory.";
  }
  if (ending.sender == kUnknownSender && (ending.signal == SIGKILL || ending.signal == SIGTERM))
    return "Basic mode cannot see who sent it. It may have been a time limit, or the OOM killer.";
  if (ending.kind == EndingKind::exited && !ending.status) return "Its runner's output may say how.";
  if (ending.kind == EndingKind::exited)
    return "Look for a call that ends the process, such as exit or os._exit.";
  if (ending.sender_pid && ending.sender_pid != process.pid) return "Find out why the sender ended it.";
  return "It crashed or aborted; its own output, or a core dump, tells where.";
}

void blame_heap_limit(Finding& finding, const Process& process) {
  const std::string_view program = base_name(process.program);
  finding.what = fmt::format("{} (pid {}) ran out of heap at its own limit", program, process.pid);
  finding.subject = fmt::format("{} heap limit", program);
  finding.bytes = process.peak_bytes;
  finding.advice =
      "The kernel did not kill it. Find what filled the heap, perhaps in earlier tests, or raise the "
      "runtime's limit (--max-old-space-size, -Xmx).";
}

// A pool's thread may have been running the victim's own job, so then the blame stays where it is.
void blame_fatal_thread(Finding& finding, const FatalThread& thread, const std::vector<Test>& tests) {
  const std::string& starter = tests[thread.tests.front()].name;
  if (thread.worked_for_running_test) {
    finding.evidence = fmt::format(
        "It ended in a thread that {} started, which may have been working for the running test.", starter);
    return;
  }
  finding.what += ", in a thread that an earlier test left";
  finding.subject += " in a left thread";
  finding.evidence = fmt::format(
      "The thread ({}) outlived its test. The test that was running is only the victim.", thread.name);
  finding.advice = "Stop and join the thread before the test that starts it ends.";
  finding.victims = full_test_names(finding);
  finding.tests.clear();
  finding.packages.clear();
  finding.one_of = thread.tests.size() > 1;
  for (const int test : thread.tests) {
    finding.tests.push_back(tests[test].name);
    note_package(finding, tests[test]);
  }
  if (thread.origin) finding.origins.push_back({.origin = thread.origin, .count = 1});
}

void blame_full_mount(Finding& finding, const Finding& mount) {
  finding.what += ": " + mount.what;
  finding.evidence = mount.evidence;
  finding.advice = mount.advice;
}

}  // namespace

std::string describe_ending(const Ending& ending) {
  switch (ending.kind) {
    case EndingKind::running: return "vanished";
    case EndingKind::exited:
      return ending.status ? fmt::format("exited with status {}", *ending.status)
                           : "ended in a way that was not seen";
    case EndingKind::oom_killed: return "was killed by SIGKILL from the kernel's OOM killer";
    case EndingKind::signaled: break;
  }
  std::string sender = ending.sender.empty() ? "the kernel" : ending.sender;
  if (ending.sender_pid) sender += fmt::format(" (pid {})", *ending.sender_pid);
  return fmt::format("was killed by {} from {}", signal_name(ending.signal.value_or(0)), sender);
}

std::vector<Finding> judge_deaths(const Facts& facts) {
  std::vector<Finding> findings;
  // A test whose adapter had given up on the watcher only seems to have been cut short.
  const Losses& losses = facts.report.run.losses;
  if (losses.contains(kMarkersUnansweredLoss)) return findings;
  const bool may_have_lost_an_end = losses.contains("flood") || losses.contains("ring_full");
  for (const auto& [process, tests, origins, at_heap_limit, thread] : facts.deaths) {
    if (may_have_lost_an_end && process.ending.kind == EndingKind::exited && process.ending.status == 0)
      continue;
    const std::string_view program = base_name(process.program);
    Finding& finding = findings.emplace_back(
        Finding{.kind = FindingKind::death,
                .severity = Severity::fatal,
                .what = fmt::format("{} (pid {}) {}", program, process.pid, describe_ending(process.ending)),
                .subject = fmt::format("{} {}", program, name_of(process.ending.kind)),
                .advice = advice_after(process),
                .one_of = tests.size() > 1,
                .origins = origins});
    if (process.ending.kind == EndingKind::oom_killed) finding.bytes = process.end_bytes;
    if (at_heap_limit) blame_heap_limit(finding, process);
    if (const auto mount = facts.full_mounts.find(process.pid); mount != facts.full_mounts.end())
      blame_full_mount(finding, mount->second);
    for (const int test : tests) {
      finding.tests.push_back(facts.report.tests[test].name);
      note_package(finding, facts.report.tests[test]);
    }
    if (thread && !thread->tests.empty()) blame_fatal_thread(finding, *thread, facts.report.tests);
  }
  return findings;
}

}  // namespace leakwatch
