#include <doctest/doctest.h>

#include "model/text.h"
#include "scene.h"

namespace leakwatch {
namespace {

const RunSettings kMemoryCeiling{.guards = {.max_memory_bytes = 100 * kMiB}};

void pass_the_ceiling(Scene& scene, int pid) {
  scene.grow(pid, 120 * kMiB);
  scene.send(pid, CeilingPassed{});
}

TEST_CASE("a run past its ceiling is paused, dumped and killed, in that order") {
  Scene scene;
  const WatchedRun& run = scene.start_run(100, kMemoryCeiling);
  CHECK(scene.host.ceilings->memory_bytes == 100 * kMiB);
  scene.mark(100, "begin/hungry");
  scene.fork(100, 101);
  pass_the_ceiling(scene, 100);
  CHECK(scene.host.has_sent(101, SIGSTOP));
  CHECK(!scene.host.has_sent(100, SIGKILL));

  scene.pass(100ms);
  CHECK((scene.host.has_sent(100, SIGKILL) && scene.host.has_sent(101, SIGKILL)));
  scene.fork(100, 102);
  CHECK(scene.host.has_sent(102, SIGKILL));

  const Report report = scene.finish(run);
  CHECK(report.run.verdict == Verdict::stopped);
  CHECK(report.findings.at(0).tests == Names{"hungry"});
  CHECK(report.findings.at(0).stacks.at(0).frames.at(0).function == "spin");
  CHECK(report.processes.at(1).ending.sender == "leakwatch");

  scene.pass(1s);
  const Incident& incident = scene.host.incidents.begin()->second;
  CHECK(incident.kind == IncidentKind::guard);
  CHECK(incident.culprits.at(0).test == "hungry");
  CHECK(!incident.stacks.empty());
}

TEST_CASE("a run below its ceilings is left alone") {
  Scene scene;
  scene.start_run(100, {.guards = {100 * kMiB, 50, 5}});
  scene.mark(100, "begin/modest");
  scene.grow(100, 99 * kMiB);
  scene.open(100, 50);
  scene.pass(4s);
  scene.mark(100, "end/modest");
  scene.pass(10s);
  CHECK(scene.host.signals.empty());
  CHECK(scene.host.incidents.empty());
}

TEST_CASE("a dump that never comes does not save the run") {
  Scene scene;
  scene.host.answers_dumps = false;
  scene.start_run(100, kMemoryCeiling);
  pass_the_ceiling(scene, 100);
  scene.pass(3s);
  CHECK(!scene.host.has_sent(100, SIGKILL));
  scene.pass(2s);
  CHECK(scene.host.has_sent(100, SIGKILL));
}

TEST_CASE("shared memory that was counted twice is a false alarm") {
  Scene scene;
  const WatchedRun& run = scene.start_run(100, kMemoryCeiling);
  scene.fork(100, 101);
  for (const int pid : {100, 101}) {
    scene.send(pid, LevelsMoved{{.memory_bytes = 60 * kMiB, .shmem_bytes = 60 * kMiB}});
    scene.host.sharing[pid] = {.shmem_share_bytes = 30 * kMiB};
  }
  scene.send(101, CeilingPassed{});
  scene.pass(100ms);
  CHECK(scene.host.signals == std::vector{std::pair(101, SIGCONT)});
  CHECK(scene.host.ceilings->memory_bytes == 160 * kMiB);
  CHECK(run.guard_findings().empty());

  scene.send(101, LevelsMoved{});
  scene.host.sharing = {{100, {.shmem_share_bytes = 60 * kMiB}}};
  scene.pass(1s);
  CHECK(scene.host.ceilings->memory_bytes == 100 * kMiB);
}

TEST_CASE("the handle ceiling blames the test that holds them, not the one that is running") {
  Scene scene;
  const WatchedRun& run = scene.start_run(100, {.guards = {.max_handles = 30}});
  scene.mark(100, "begin/hoarder");
  scene.open(100, 30);
  for (int fd = 0; fd < 30; ++fd) scene.send(100, HandleSeen{fd, {"pipe"}});
  scene.mark(100, "end/hoarder");
  scene.mark(100, "begin/next");
  scene.open(100, 1);
  scene.pass(200ms);
  CHECK(scene.finish(run).findings.at(0).tests == Names{"hoarder"});
}

TEST_CASE("a call that ignored the pause is explained") {
  Scene scene;
  const WatchedRun& run = scene.start_run(100, kMemoryCeiling);
  scene.grow(100, 300 * kMiB);
  scene.send(100, CeilingPassed{.killed = true});
  CHECK(contains(run.guard_findings().at(0).advice, "One system call of pid 100"));
}

TEST_CASE("a dry run reports the breach and sends no signal") {
  Scene scene;
  const WatchedRun& run = scene.start_run(100, {.guards = {.max_memory_bytes = 100 * kMiB, .dry_run = true}});
  scene.mark(100, "begin/hungry");
  scene.grow(100, 120 * kMiB);
  scene.pass(10s);
  CHECK((scene.host.signals.empty() && !scene.host.ceilings && scene.host.incidents.empty()));
  CHECK(run.guard_findings().size() == 1);
  CHECK(run.guard_findings().at(0).severity == Severity::suspect);
}

TEST_CASE("a view guards nothing") {
  Scene scene(AgentRole::for_one_view);
  scene.start_run(100, {.guards = {100 * kMiB, 1, 1}});
  scene.mark(100, "begin/hungry");
  scene.grow(100, 120 * kMiB);
  scene.pass(5s);
  CHECK((scene.host.signals.empty() && !scene.host.ceilings));
}

TEST_CASE("a stalled runtime is asked for its own stacks before it is killed") {
  Scene scene;
  const WatchedRun& run = scene.start_run(100, {.guards = {.stall_seconds = 2}}, Scene::kAlice, "/bin/java");
  scene.mark(100, "begin/stuck");
  scene.pass(2500ms);
  CHECK((scene.host.has_sent(100, SIGQUIT) && !scene.host.has_sent(100, SIGKILL)));

  scene.send(100, Boundary{.channel = Channel::output,
                           .text = "\"main\" #1\n\tat Shop.wait(Shop.java:9)\nJNI global refs: 1\n"});
  scene.pass(100ms);
  CHECK(scene.host.has_sent(100, SIGKILL));
  const Finding& finding = run.guard_findings().at(0);
  CHECK(finding.what == "a test ran for more than 2.0 s: it was spinning");
  CHECK(finding.stacks.at(0).frames.at(0).line == 9);
}

TEST_CASE("a guard has no more right to a process than whoever set it") {
  Scene scene;
  const auto start_with_sudo = [&]() -> const WatchedRun& {
    const WatchedRun& run = scene.start_run(100, kMemoryCeiling);
    scene.fork(100, 101);
    scene.host.became[101] = 0;
    pass_the_ceiling(scene, 101);
    scene.pass(200ms);
    return run;
  };

  SUBCASE("the run's own spares what has become root's") {
    const WatchedRun& run = start_with_sudo();
    CHECK(scene.host.ceilings_authority.uid == Scene::kAlice);
    CHECK(scene.host.dumps.at(0).viewer.role == Role::user);
    CHECK(scene.host.has_sent(100, SIGKILL));
    CHECK((!scene.host.has_sent(101, SIGSTOP) && !scene.host.has_sent(101, SIGKILL)));
    const Report report = scene.finish(run);
    CHECK(contains(report.findings.at(0).advice, "Not stopped: 1 process"));
    CHECK(report.processes.at(1).ending.kind == EndingKind::running);
  }
  SUBCASE("the host's spares nothing") {
    scene.settings.run = kMemoryCeiling;
    start_with_sudo();
    CHECK(scene.host.has_sent(101, SIGKILL));
  }
  SUBCASE("the host's still holds once the run's own has failed") {
    scene.settings.run.guards.max_memory_bytes = 200 * kMiB;
    start_with_sudo();
    CHECK(!scene.host.has_sent(101, SIGKILL));
    scene.grow(101, 100 * kMiB);
    scene.pass(100ms);
    CHECK(scene.host.has_sent(101, SIGKILL));
  }
  SUBCASE("root can stop what the owner could not") {
    scene.engine.stopper.stop(start_with_sudo(), {{.kind = FindingKind::ceiling}, kAdmin});
    CHECK(scene.host.has_sent(101, SIGKILL));
  }
}

}  // namespace
}  // namespace leakwatch
