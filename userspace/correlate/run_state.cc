#include "correlate/run_state.h"

#include <algorithm>

#include "model/mode.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kPointsPerRun = 2000;

constexpr std::size_t kRowsPerHost = 4;

template <typename What>
constexpr bool kNeedsHost = std::is_same_v<What, Boundary> || std::is_same_v<What, HandleSeen> ||
                            std::is_same_v<What, HandleGone> || std::is_same_v<What, Zombies>;

// What a test leaves also counts for the tests around it.
template <typename Update>
void credit(std::vector<Test>& tests, const Attribution& blame, Update update) {
  if (blame.tests.size() != 1) return;
  for (std::optional<int> id = blame.tests.front(); id; id = tests[*id].parent) update(tests[*id]);
}

void credit_what_was_left(Facts& facts) {
  std::vector<Test>& tests = facts.report.tests;
  for (const KeptMemory& kept : facts.kept) {
    credit(tests, kept.blame, [&](Test& test) { test.kept_bytes += kept.bytes; });
  }
  for (const Leftover& leftover : facts.leftovers) {
    if (leftover.fate != Fate::held && leftover.fate != Fate::released_before_exit) continue;
    credit(tests, leftover.blame, [&](Test& test) {
      test.handles_left += leftover.kind == FindingKind::handles;
      test.threads_left += leftover.kind == FindingKind::threads;
      test.processes_left += leftover.kind == FindingKind::processes;
      test.zombies_left += leftover.type == "zombie";
    });
  }
}

}  // namespace

RunState::RunState(Run description, Nanos started)
    : run_(std::move(description)), started_(started), timeline_(kPointsPerRun) {}

void RunState::apply(const Event& event) {
  std::visit([&](const auto& what) { on(event, what); }, event.what);
}

template <typename What>
void RunState::on(const Event& event, const What& what) {
  // The other events tell of the run as a whole, or of the host.
  if constexpr (requires(LiveProcess & process) { this->on(process, event, what); }) {
    // A process is unknown only if its fork was lost, and that has been counted.
    const auto found = live_.find(event.pid);
    if (found == live_.end()) return;
    if (kNeedsHost<What> && !found->second.host && tests_.is_full()) {
      ++run_.losses["too_many_tests"];
      return;
    }
    on(found->second, event, what);
  }
}

std::size_t RunState::table_rows() const { return tests_.rows() + kRowsPerHost * hosts_.size(); }

const LiveProcess* RunState::find_process(int pid) const {
  const auto found = live_.find(pid);
  return found == live_.end() ? nullptr : &found->second;
}

std::vector<TestId> RunState::tests_behind(const LiveProcess& process) const {
  if (process.host && !process.host->running().empty()) return process.host->innermost();
  return tests_.tests_of(process.owner);
}

std::map<TestId, Bytes> RunState::holdings(const LiveProcess& process, Bytes least) const {
  std::map<TestId, Bytes> held;
  if (process.host && process.host->has_had_tests()) {
    for (const auto& [owner, bytes] : process.host->ledger().holdings_of_at_least(least)) {
      if (owner.kind == Owner::Kind::test) held[owner.index] = bytes;
    }
    // Basic mode has no samples, so what has come since the last boundary is the running tests'.
    const Bytes unsettled = process.footprint.levels().memory_bytes - process.host->ledger().settled_bytes();
    if (run_.mode == kBasicMode && unsettled >= least) {
      const std::vector<TestId> running = process.host->innermost();
      for (const TestId test : running) held[test] += unsettled / std::ssize(running);
    }
  } else if (process.owner.kind == Owner::Kind::test && process.footprint.bytes() >= least) {
    held[process.owner.index] = process.footprint.bytes();
  }
  return held;
}

Facts RunState::facts(Nanos now) const {
  Facts facts{.deaths = deaths_};
  Report& report = facts.report;
  report.run = run_;
  report.run.seconds = seconds_at(now);
  report.tests = tests_.snapshot(report.run.seconds);
  report.run.test_count = std::ssize(report.tests);

  PeakTimeline timeline = timeline_;
  timeline.add({report.run.seconds, memory_bytes_, handles_});
  report.timeline = timeline.points();

  report.processes = ended_;
  for (const auto& [pid, process] : live_) {
    report.processes.push_back(process.record);
    report.processes.back().seconds = report.run.seconds - process.record.start_seconds;
  }
  std::ranges::sort(report.processes, {},
                    [](const Process& process) { return std::tie(process.start_seconds, process.pid); });

  for (const HostRecord& record : hosts_) record.host->add_facts(facts, run_.exit_status.value_or(0) != 0);
  workers_.add_to(report);
  add_survivors(facts);
  add_runner_facts(facts);
  repeats_.add_facts(facts);
  credit_what_was_left(facts);
  return facts;
}

}  // namespace leakwatch
