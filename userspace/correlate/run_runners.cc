// RunState: tests that are a whole process, and runners inside runners.
#include <fmt/core.h>

#include <algorithm>

#include "correlate/run_state.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxProcessTestName = 1000;
constexpr std::size_t kMaxTestsInOneProcess = 8;
constexpr std::size_t kMaxTestsSearchedForEcho = 4096;

const Runner* find_runner(std::string_view name) {
  const auto runner = std::ranges::find(known_runners(), name, &Runner::name);
  return runner == known_runners().end() ? nullptr : &*runner;
}

}  // namespace

void RunState::recognise(LiveProcess& process, const Program& previous, const Event& event) {
  const LiveProcess* parent = find_process(process.record.parent_pid);
  // A test that runs its own program again wants a helper, which need not end as tests do.
  if (parent && parent->host && !parent->host->running().empty() &&
      parent->program.path == process.program.path)
    process.decoder.ignore_output();

  // It may be killed while it is still collecting its tests.
  if (is_runner_worker(process.program.arguments)) become_worker(process);

  for (const Runner& runner : known_runners()) {
    if (!runner.process_test) continue;
    const std::string name = runner.process_test({process.program, parent ? parent->program : previous});
    if (!name.empty()) become_test(process, runner.name, name, event);
  }
}

// The test gets a host that is no process. It holds nothing but the children, as exit frees the rest.
void RunState::become_test(LiveProcess& process, std::string_view runner_name, const std::string& name,
                           const Event& event) {
  const Runner* runner = find_runner(runner_name);
  if (!runner || process.is_test(name) || process.own_tests.size() == kMaxTestsInOneProcess) return;
  const std::optional<TestId> enclosing = process.enclosing_test();
  auto host = std::make_unique<TestHost>(tests_, enclosing, Program{}, true);
  const TestBoundary boundary{
      .name = shorten(name, kMaxProcessTestName),
      .runner = std::string(runner_name),
      .package = runner->package && runner->resolution == "test" ? runner->package(process.program) : ""};
  if (!host->follow(boundary, {event.time, seconds_at(event.time), process.record.pid})) {
    ++run_.losses["too_many_tests"];
    return;
  }
  const TestId id = host->running().back().id;
  tests_.apply(id, {process.footprint.bytes(), process.footprint.handles()}, seconds_at(event.time), false);
  supersede_stand_ins(enclosing);
  if (runner->resolution != "test") stand_ins_[id] = false;
  if (runner->resolution == "process") whole_runners_.insert(id);
  if (runner->resolution != "process") become_worker(process);

  process.own_tests.push_back({name, id, host.get()});
  process.owner = Owner::test(id);
  process.record.test = boundary.name;
  hosts_.push_back({std::move(host), runner, id});
}

void RunState::end_own_tests(LiveProcess& process, const Event& event) {
  const TestHost::Moment moment{event.time, seconds_at(event.time), process.record.pid};
  const bool exited = process.record.ending.kind == EndingKind::exited;
  for (const LiveProcess::OwnTest& test : process.own_tests)
    test.host->follow({exited ? TestBoundary::Verb::end : TestBoundary::Verb::pause, tests_[test.id].name},
                      moment);
}

void RunState::supersede_stand_ins(std::optional<TestId> innermost) {
  for (std::optional<TestId> id = innermost; id; id = tests_[*id].parent) {
    const auto stand_in = stand_ins_.find(*id);
    if (stand_in == stand_ins_.end()) return;
    stand_in->second = true;
  }
}

// Another program began this very test, while this process was alive, and not in another test beside it.
bool RunState::is_echo(const LiveProcess& process, const std::string& name) const {
  const std::deque<Test>& tests = tests_.all();
  for (std::size_t back = 1; back <= std::min(tests.size(), kMaxTestsSearchedForEcho); ++back) {
    const Test& test = tests[tests.size() - back];
    if (test.name != name || test.pid == process.record.pid) continue;
    const LiveProcess* live = find_process(test.pid);
    const auto ended = std::ranges::find(ended_.rbegin(), ended_.rend(), test.pid, &Process::pid);
    const Process* source = live ? &live->record : ended != ended_.rend() ? &*ended : nullptr;
    if (!source || source->program == process.record.program) return false;
    if (!live && source->start_seconds + source->seconds < process.record.start_seconds) return false;
    std::optional<TestId> around = test.parent;
    while (around && around != process.enclosing_test()) around = tests_[*around].parent;
    return around == process.enclosing_test();
  }
  return false;
}

// Returns false for a boundary that is not for the process's own host.
bool RunState::admit(LiveProcess& process, const TestBoundary& boundary) {
  if (boundary.verb == TestBoundary::Verb::spawn) process.next_child = boundary;
  if (!boundary.unchecked.empty() && std::ranges::count(run_.unchecked, boundary.unchecked) == 0)
    run_.unchecked.emplace_back(boundary.unchecked);
  if (boundary.verb == TestBoundary::Verb::begin && boundary.may_be_echo &&
      !(process.host && process.host->has_had_tests()) && is_echo(process, boundary.name)) {
    process.decoder.ignore_output();
    return false;
  }
  if (boundary.verb == TestBoundary::Verb::begin) become_worker(process);
  if (boundary.verb == TestBoundary::Verb::ready) host_of(process).expect_tests(process.record.pid);
  // Under nextest, or a ctest entry for each GoogleTest, the process already is this test.
  if (boundary.verb == TestBoundary::Verb::begin && process.is_test(boundary.name)) return false;
  if (boundary.verb == TestBoundary::Verb::begin || boundary.verb == TestBoundary::Verb::ready)
    supersede_stand_ins(process.enclosing_test());
  return boundary.verb != TestBoundary::Verb::spawn && boundary.verb != TestBoundary::Verb::ready;
}

bool RunState::is_timed(TestId test) const {
  const auto stand_in = stand_ins_.find(test);
  return !whole_runners_.contains(test) && (stand_in == stand_ins_.end() || !stand_in->second);
}

std::vector<TestId> RunState::timed_tests() const {
  std::vector<TestId> timed = tests_.running();
  std::erase_if(timed, [&](TestId id) { return !is_timed(id); });
  return timed;
}

void RunState::add_runner_facts(Facts& facts) const {
  for (const auto& [id, superseded] : stand_ins_) {
    if (superseded) facts.superseded.push_back(id);
  }
  std::vector<RunnerView>& views = facts.report.run.runners;
  for (const auto& [host, runner, test] : hosts_) {
    const auto stand_in = runner ? stand_ins_.find(test) : stand_ins_.end();
    if (!host->has_had_tests() || (stand_in != stand_ins_.end() && stand_in->second)) continue;
    RunnerView view{host->runner().empty() ? "marker" : host->runner(), "test"};
    if (runner) view = {view.name, std::string(runner->resolution), std::string(runner->finer)};
    const auto is_same = [&](const RunnerView& seen) {
      return seen.name == view.name && seen.resolution == view.resolution;
    };
    const bool hides_tests = stand_in != stand_ins_.end() && !runner->counts_as_test;
    facts.report.run.stand_in_count += hides_tests ? 1 : 0;
    if (std::ranges::any_of(views, is_same)) continue;
    if (hides_tests) {
      facts.report.run.unchecked.push_back(
          fmt::format("{} was seen only as a whole {}, whose exit frees what its tests leave. To see them, "
                      "{}, or mark them.",
                      view.name, view.resolution, view.finer));
    }
    views.push_back(std::move(view));
  }
}

}  // namespace leakwatch
