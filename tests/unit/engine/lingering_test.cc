#include <doctest/doctest.h>

#include "model/text.h"
#include "scene.h"

namespace leakwatch {
namespace {

const RunSettings kLingerLimit{.guards = {.linger_seconds = 3}};
constexpr PipeId kOutputPipe = 77;

// A shell (100) that runs a test process (101). Nothing but the script below makes either of them work.
struct LingerScene : Scene {
  explicit LingerScene(const RunSettings& wanted = kLingerLimit,
                       const std::string& program = "/bin/python3") {
    host.waits[100] = {.threads = {{100, {Wait::child}}}, .output = {kOutputPipe}};
    run = &start_run(100, wanted, kAlice, program);
    fork(100, 101);
    mark(101, "ready/");
    main_waits(Wait::lock);
  }

  void test(
      const std::string& name, const std::function<void()>& body = [] {}) {
    mark(101, "begin/" + name);
    body();
    pass(100ms);
    mark(101, "end/" + name);
    pass(100ms);
  }
  void leave_thread(const std::string& name, int tid, const std::string& options = "") {
    test(name, [&] {
      engine.runs.publish({host.time, run->key(), 101, tid, ThreadStarted{101}});
      mark(101, "origin,tid=last" + options + "/poller\npoll\tapp.py\t7");
    });
  }
  void leave_daemon() {
    test("starts a server", [&] { fork(101, 102); });
    exit(101);
  }
  void main_waits(Wait wait) { host.waits[101].threads[101].wait = wait; }
  void work(int tid, Nanos span) {
    pass(span, [&] { host.waits[101].threads[tid].runnable += 100ms; });
  }
  bool is_stopped() const { return !host.signals.empty(); }
  bool finishes_within(Nanos span) {
    bool may = false;
    pass(span, [&] { may = may || engine.lingering.may_finish(*run); });
    return may;
  }

  const WatchedRun* run = nullptr;
};

TEST_CASE("a run that waits at exit for a thread is stopped, and the thread's test is named") {
  LingerScene scene;
  scene.leave_thread("has a daemon", 150, ",daemon");
  scene.leave_thread("guilty", 151);
  scene.test("innocent");
  scene.mark(101, "done/");
  SUBCASE("the thread is idle") { scene.pass(2500ms); }
  SUBCASE("the thread spins") { scene.work(151, 2500ms); }
  CHECK(!scene.is_stopped());
  scene.work(151, 2s);
  CHECK(scene.host.has_sent(101, SIGKILL));

  const Report report = scene.finish(*scene.run);
  CHECK(report.run.verdict == Verdict::stopped);
  const Finding& hang = report.findings.at(0);
  CHECK(hang.kind == FindingKind::stall);
  CHECK(hang.tests == Names{"guilty"});
  CHECK(hang.what == "python3 (pid 101) did not exit after the last test: it waits for thread poller");
  CHECK(hang.stacks.at(0).frames.at(0).function == "poll");
  CHECK(hang.stacks.at(1).frames.at(0).function == "spin");
}

TEST_CASE("work after the last test is no hang, though a test has left a thread") {
  LingerScene scene;
  scene.leave_thread("untidy", 151);
  SUBCASE("a teardown that waits before the runner is done") { scene.pass(20s); }
  scene.mark(101, "done/");
  SUBCASE("a coverage report") { scene.work(101, 100s); }
  SUBCASE("a wait for the disk") {
    scene.main_waits(Wait::disk);
    scene.pass(100s);
  }
  SUBCASE("an exit hook that sleeps") {
    scene.main_waits(Wait::sleep);
    scene.pass(20s);
  }
  SUBCASE("an exit hook's own command") {
    scene.fork(101, 103);
    scene.pass(100s);
  }
  SUBCASE("the job's next command") {
    scene.exit(101);
    scene.fork(100, 103);
    scene.pass(100s);
  }
  SUBCASE("a later test, however slow") {
    scene.test("slow", [&] { scene.pass(100s); });
  }
  CHECK(!scene.is_stopped());
  CHECK(scene.host.told.empty());
  CHECK(scene.run->guard_findings().empty());
}

TEST_CASE("a test process that is idle for no known reason gets ten times the limit, and no test is blamed") {
  LingerScene scene;
  scene.leave_thread("untidy", 151);
  scene.mark(101, "done/");
  scene.main_waits(Wait::sleep);
  scene.pass(29s);
  CHECK(!scene.is_stopped());
  scene.pass(3s);
  CHECK(scene.is_stopped());
  CHECK(scene.run->guard_findings().at(0).tests.empty());
}

TEST_CASE("with no limit, a hang is told of once after 30 s, and nothing is touched") {
  LingerScene scene(RunSettings{});
  scene.leave_thread("guilty", 151);
  scene.mark(101, "done/");
  scene.pass(29s);
  CHECK(scene.host.told.empty());
  scene.pass(400s);
  REQUIRE(scene.host.told.size() == 1);
  CHECK(contains(scene.host.told[0], "it waits for thread poller (left by guilty)"));
  CHECK((!scene.is_stopped() && scene.host.dumps.empty()));
  CHECK(scene.run->guard_findings().at(0).severity == Severity::suspect);

  scene.test("after all");
  CHECK(scene.run->guard_findings().at(0).severity == Severity::note);
}

TEST_CASE("a limit above 30 s gives the notice and then the stop, as one finding") {
  LingerScene scene({.guards = {.linger_seconds = 60}});
  scene.leave_thread("guilty", 151);
  scene.mark(101, "done/");
  scene.pass(63s);
  CHECK(scene.host.told.size() == 2);
  REQUIRE(scene.run->guard_findings().size() == 1);
  CHECK(scene.run->guard_findings()[0].severity == Severity::fatal);
}

TEST_CASE("a dry run reports a hang once") {
  LingerScene scene({.guards = {.linger_seconds = 3, .dry_run = true}});
  scene.leave_thread("guilty", 151);
  scene.mark(101, "done/");
  scene.pass(60s);
  CHECK(!scene.is_stopped());
  CHECK(scene.run->guard_findings().size() == 1);
}

TEST_CASE("an event loop is blamed on the timer or the listener that keeps it alive") {
  LingerScene scene(kLingerLimit, "/bin/node");
  scene.main_waits(Wait::event_loop);
  scene.test("connects", [&] { scene.send(101, HandleSeen{20, {"tcp client", "127.0.0.1:80"}}); });
  std::string blocker;
  SUBCASE("a timer") {
    scene.test("guilty", [&] { scene.mark(101, "left,type=timer/\nsetInterval"); });
    blocker = "timer setInterval";
  }
  SUBCASE("a listener") {
    scene.test("guilty", [&] { scene.send(101, HandleSeen{21, {"tcp listener", "[::]:3000"}}); });
    blocker = "tcp listener [::]:3000";
  }
  scene.mark(101, "done/");
  scene.pass(5s);
  const Finding& hang = scene.run->guard_findings().at(0);
  CHECK(hang.what.ends_with("kept alive by " + blocker));
  CHECK(hang.tests == Names{"guilty"});
}

TEST_CASE("a pipe hangs a run only when nobody but a leftover can write to it") {
  LingerScene scene;
  scene.fork(100, 110);
  scene.host.waits[110].reads = scene.host.waits[102].writes = {5};
  bool hangs = false;
  SUBCASE("the daemon alone") { hangs = true; }
  SUBCASE("as with make's job server") { scene.host.waits[100].writes = {5}; }
  SUBCASE("the daemon writes elsewhere") { scene.host.waits[102].writes = {6}; }
  scene.pass(100ms);
  scene.leave_daemon();
  scene.pass(60s);
  REQUIRE(scene.is_stopped() == hangs);
  if (hangs) CHECK(scene.run->guard_findings().at(0).tests == Names{"starts a server"});
}

TEST_CASE("a daemon that holds the job's output is reported at once, or stopped at the limit") {
  RunSettings settings;
  bool holds = true;
  SUBCASE("no limit") {}
  SUBCASE("a limit") { settings = kLingerLimit; }
  SUBCASE("a limit, and its output is elsewhere") {
    std::tie(settings, holds) = std::pair(kLingerLimit, false);
  }
  LingerScene scene(settings);
  scene.host.waits[102].writes = {holds ? kOutputPipe : 5};
  scene.leave_daemon();
  scene.exit(100);

  const bool stops = holds && settings.guards.linger_seconds;
  CHECK(scene.finishes_within(2s) == !stops);
  scene.finishes_within(3s);
  CHECK(scene.host.has_sent(102, SIGKILL) == stops);
  REQUIRE(scene.run->guard_findings().size() == (holds ? 1 : 0));
  if (holds) CHECK(scene.run->guard_findings()[0].tests == Names{"starts a server"});
}

TEST_CASE("an allowed daemon may hold the job's output") {
  RunSettings settings = kLingerLimit;
  settings.allow = {{.kind = FindingKind::processes, .reason = "it is shared"}};
  LingerScene scene(settings);
  scene.host.waits[102].writes = {kOutputPipe};
  scene.leave_daemon();
  scene.exit(100);
  CHECK(scene.finishes_within(1s));
  CHECK(scene.run->guard_findings().empty());
}

TEST_CASE("a crash in a thread that an earlier test left is that test's") {
  LingerScene scene({}, "/bin/suite");
  const auto wake = [&](bool handed_work) {
    scene.engine.runs.publish({scene.host.time, scene.run->key(), 101, 151, ThreadWoke{handed_work}});
  };
  scene.leave_thread("starter", 151);
  scene.mark(101, "begin/running");
  int tid = 151;
  Names culprits{"running"};
  Names victims;
  SUBCASE("it woke by its own clock") {
    wake(false);
    std::tie(culprits, victims) = std::pair(Names{"starter"}, Names{"running"});
  }
  SUBCASE("the running test gave it a job, which sleeps") {
    wake(true);
    wake(false);
  }
  SUBCASE("it may have taken a job without sleeping") {}
  SUBCASE("another thread crashed") {
    wake(false);
    tid = 101;
  }
  scene.engine.runs.publish({scene.host.time, scene.run->key(), 101, 151, ThreadEnded{true}});
  scene.exit(101, {.kind = EndingKind::signaled, .signal = SIGSEGV, .tid = tid});
  const Finding death = scene.finish(*scene.run).findings.at(0);
  CHECK(death.kind == FindingKind::death);
  CHECK(death.tests == culprits);
  CHECK(death.victims == victims);
}

}  // namespace
}  // namespace leakwatch
