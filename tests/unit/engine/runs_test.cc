#include <doctest/doctest.h>

#include "engine/run/resumed.h"
#include "scene.h"

namespace leakwatch {
namespace {

void run_tests(Scene& scene, int pid, int count) {
  for (int test = 0; test < count; ++test) {
    scene.mark(pid, "begin/" + std::to_string(test));
    scene.mark(pid, "end/" + std::to_string(test));
  }
}

TEST_CASE("a run whose first process begins another run has ended") {
  Scene scene;
  const WatchedRun& first = scene.start_run(100);
  const WatchedRun& second = *scene.engine.runs.begin({.root = {100}}).value();
  scene.engine.runs.drain();
  CHECK((first.has_root_ended() && !first.description().exit_status));
  CHECK(!second.has_root_ended());
}

TEST_CASE("one user cannot have every run") {
  Scene scene;
  for (int pid = 1; pid <= RunTable::kMaxRunsPerUser; ++pid) scene.start_run(pid);
  CHECK(!scene.engine.runs.begin({{.uid = Scene::kAlice}}));
  CHECK(scene.engine.runs.begin({{.uid = Scene::kBob}}));
}

TEST_CASE("when the tables of tests are full, only the user who filled them loses tests") {
  Scene scene;
  RunTable runs(scene.host, scene.host, scene.host, scene.everyone, 100);
  const auto begin_test = [&](int pid) {
    runs.publish({{}, scene.host.find(pid)->run, pid, pid, Boundary{.text = "1/begin/a"}});
  };
  scene.host.processes = {{.pid = 100}, {.pid = 200}};
  const WatchedRun& flood = *runs.begin({{.uid = Scene::kAlice}, {}, {100}}).value();
  const WatchedRun& modest = *runs.begin({{.uid = Scene::kBob}, {}, {200}}).value();
  for (int round = 0; round < 300; ++round) {
    runs.drain();
    begin_test(100);
    if (round % 10 == 0) begin_test(200);
  }
  CHECK(flood.state().tests().all().size() < 100);
  CHECK(flood.description().losses.at("too_many_tests") > 200);
  CHECK(modest.state().tests().all().size() == 30);
}

TEST_CASE("lost events are counted once, and a process whose exit was among them ends") {
  Scene scene;
  const WatchedRun& run = scene.start_run(100);
  run_tests(scene, 100, 1);
  scene.host.lost = {{"hook_skipped", 2}};
  scene.host.processes.clear();
  scene.pass(3s);
  CHECK(run.has_root_ended());
  const Report report = scene.finish(run);
  CHECK((report.run.events_lost == 2 && report.run.verdict == Verdict::suspect));
}

TEST_CASE("a run that is taken up again is one run, with a gap and nothing invented") {
  const RunSettings budget{.budgets = {{.test = "*", .peak_bytes = kMiB}}};
  Scene before;
  const WatchedRun& first_part = before.start_run(100, budget);
  before.fork(100, 101);
  before.mark(101, "begin/crashes");
  before.exit(101, {EndingKind::signaled, std::nullopt, SIGSEGV});
  before.mark(100, "begin/large");
  before.grow(100, 5 * kMiB);
  before.mark(100, "end/large");
  before.mark(100, "begin/across");
  const Report saved = judge_evidence(first_part.evidence(before.host.time));

  Scene after;
  after.host.time += 5s;
  after.host.processes = {{.pid = 100}};
  NewRun again{.description = saved.run, .settings = budget, .root = {100}, .earlier = saved};
  continue_after_gap(again, after.host);
  const WatchedRun& second_part = *after.engine.runs.begin(again).value();
  after.engine.runs.drain();
  after.mark(100, "begin/across");
  after.mark(100, "end/across");
  after.pass(2s);
  after.exit(100);
  const Report report = after.finish(second_part);
  after.pass(2s);

  CHECK((report.run.id == saved.run.id && report.run.partial &&
         report.run.losses == Losses{{"agent_down", 1}}));
  CHECK(report.tests.size() == 3);
  CHECK(std::ranges::count(report.findings, FindingKind::limit, &Finding::kind) == 1);
  CHECK(std::ranges::count(report.findings, FindingKind::death, &Finding::kind) == 1);
  CHECK(after.host.incidents.empty());
}

TEST_CASE("a run whose end nobody saw is neither clean nor a leak") {
  CHECK(closed_unseen({{.verdict = Verdict::clean}}, false).run.verdict == Verdict::suspect);
  const Report closed =
      closed_unseen({.run = {.verdict = Verdict::leaks}, .findings = {{.severity = Severity::leak}}}, true);
  CHECK((closed.run.verdict == Verdict::suspect && closed.findings[0].severity == Severity::suspect));
  CHECK(closed.run.gaps.at(0).starts_with("the host went down"));
}

TEST_CASE("discovery begins a run at a runner, and at nothing else") {
  Scene scene;
  scene.engine.discovery.start();
  const auto execute = [&](int pid, const std::string& program) {
    scene.host.processes.push_back({.pid = pid, .program = program});
    scene.send(pid, Executed{{.path = program, .arguments = {program, "--token=hunter2"}},
                             {},
                             scene.host.boot_clock_ns()});
    scene.pass(100ms);
  };
  execute(99, "/bin/ls");
  CHECK(scene.engine.runs.empty());

  SUBCASE("with its project's settings") {
    scene.host.project = RunSettings{.guards = {.max_handles = 9}};
    execute(100, "/bin/pytest");
    const Run& found = scene.engine.runs.all().front().description();
    CHECK((found.command == "/bin/pytest --token=***" && found.directory == "/work" && !found.partial));
    CHECK(scene.host.ceilings->handles == 9);
  }
  SUBCASE("and says so if those are bad") {
    scene.host.project = fail("line 3");
    execute(100, "/bin/pytest");
    CHECK(scene.engine.runs.all().front().description().gaps ==
          Names{"the project's settings were not used: line 3"});
  }
  SUBCASE("unless a rule ignores it") {
    scene.host.ruling = Ruling::ignore;
    execute(100, "/bin/pytest");
    CHECK(scene.engine.runs.empty());
  }
}

TEST_CASE("a runner that is older than the agent is a partial run, unless the agent is its child") {
  Scene scene;
  scene.host.processes = {
      {.pid = 100, .program = "pytest"}, {.pid = 5, .program = "pytest"}, {.pid = 7, .parent_pid = 5}};
  scene.engine.discovery.start();
  scene.pass(100ms);
  REQUIRE(scene.engine.runs.size() == 1);
  CHECK((scene.engine.runs.all().front().root_pid() == 100 &&
         scene.engine.runs.all().front().description().partial));
}

}  // namespace
}  // namespace leakwatch
