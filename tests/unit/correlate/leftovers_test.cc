#include <doctest/doctest.h>

#include "correlate/scripted_run.h"

namespace leakwatch {

TEST_CASE("a handle that a slower scan reports again, after its test, stays that test's") {
  ScriptedRun run;
  run.test("opens", [&] { run.open(7); });
  run.open(7);
  run.test("tidy", [] {});
  run.mark("done/");
  CHECK(run.test_named("opens").handles_left == 1);
}

TEST_CASE("a handle is judged when its process is done with its tests") {
  ScriptedRun run;
  run.test("opens", [&] { run.open(3), run.open(4), run.open(5); });
  run.test("closes one", [&] { run.send(HandleGone{3}); });
  run.send(HandleGone{4});

  SUBCASE("which is at its last test's end") { CHECK(run.test_named("opens").handles_left == 2); }
  SUBCASE("unless it says when, and an exit hook is then too late") {
    run.mark("done/");
    run.send(HandleGone{5});
    CHECK(run.test_named("opens").handles_left == 1);
  }
  SUBCASE("and a failed run gets the benefit of the doubt") {
    run.exit(1);
    const auto leftovers = run.facts().leftovers;
    CHECK(std::ranges::count(leftovers, Fate::released_before_exit, &Leftover::fate) == 1);
    CHECK(std::ranges::count(leftovers, Fate::held, &Leftover::fate) == 1);
  }
}

TEST_CASE("a leftover is dated at when it was taken, or not at all") {
  ScriptedRun run;
  run.test("takes", [&] {
    run.send(ThreadStarted{ScriptedRun::kPid}, ScriptedRun::kPid, 7);
    run.wait(3s);
    run.send(HandleSeen{3, {"file", "/data/log"}, 1s});
    run.open(4);
  });
  const auto leftovers = run.facts().leftovers;
  REQUIRE(leftovers.size() == 3);
  CHECK(leftovers[0].taken_seconds.value_or(0) == doctest::Approx(2.004));
  CHECK_FALSE(leftovers[1].taken_seconds);
  CHECK(leftovers[2].taken_seconds.value_or(0) == doctest::Approx(0.003));
}

TEST_CASE("a process's handles are counted as the run's are, without those that it inherited") {
  ScriptedRun run;
  run.send(LevelsMoved{{.handles = 18, .inherited_handles = 5}});
  const Report report = run.facts().report;
  CHECK((report.run.peak_handles == 13 && report.processes.at(0).peak_handles == 13));
}

TEST_CASE("a thread has a short grace, unless only its process's end stops it") {
  ScriptedRun run;
  run.test("last", [&] {
    for (const int tid : {7, 8, 9}) run.send(ThreadStarted{ScriptedRun::kPid}, ScriptedRun::kPid, tid);
  });
  run.send(ThreadEnded{false}, ScriptedRun::kPid, 7);
  run.send(ThreadEnded{true}, ScriptedRun::kPid, 8);
  run.wait(1s);
  run.send(ThreadEnded{false}, ScriptedRun::kPid, 9);
  CHECK(run.test_named("last").threads_left == 2);
}

TEST_CASE("what an inner test leaves counts for the outer one, and is blamed on the inner") {
  ScriptedRun run;
  run.test("outer", [&] { run.test("inner", [&] { run.open(3); }); });
  CHECK(run.test_named("outer").handles_left == 1);
  CHECK(run.facts().leftovers.at(0).blame.tests == std::vector{1});
}

TEST_CASE("tests that run at once are told apart by thread, or not at all") {
  for (const auto& [option, blamed] :
       {std::pair{"thread", std::vector{1}}, {"parallel", std::vector{0, 1}}}) {
    ScriptedRun run;
    run.mark(std::string("begin,") + option + "/a", 7);
    run.mark(std::string("begin,") + option + "/b", 8);
    run.open(3, 8);
    run.mark("end/a", 7);
    run.mark("end/b", 8);
    CHECK(run.facts().leftovers.at(0).blame.tests == blamed);
  }
}

TEST_CASE("a joined thread's handles are its test's, though another test's boundary comes first") {
  ScriptedRun run;
  run.mark("begin,thread/a", 7);
  run.send(ThreadStarted{7}, ScriptedRun::kPid, 70);
  run.send(ThreadEnded{}, ScriptedRun::kPid, 70);
  run.mark("begin,thread/b", 8);
  run.open(3, 70);
  run.mark("end/a", 7);
  CHECK(run.test_named("a").handles_left == 1);
}

TEST_CASE("a child's memory counts for the test that started it, through any depth") {
  ScriptedRun run;
  run.test("spawns", [&] {
    run.send(Forked{.parent_pid = ScriptedRun::kPid, .parent_tid = ScriptedRun::kPid}, 101);
    run.send(Forked{.parent_pid = 101, .parent_tid = 101}, 102);
    run.send(Exited{.ending = {EndingKind::exited, 0}}, 101);
    run.send(LevelsMoved{{70 * kMiB}}, 102);
  });
  const Test test = run.test_named("spawns");
  CHECK(test.peak_bytes == 70 * kMiB);
  CHECK(test.kept_bytes == 0);
  CHECK(test.processes_started == 2);
  CHECK(test.processes_left == 1);
}

TEST_CASE("a kill for memory is a death, whichever process it takes") {
  ScriptedRun run;
  run.test("spawns", [&] {
    run.send(Forked{.parent_pid = ScriptedRun::kPid, .parent_tid = ScriptedRun::kPid}, 101);
    run.send(MemoryKill{.victim = {.pid = 101}}, 101);
    run.send(Exited{.ending = {EndingKind::signaled, std::nullopt, 9}}, 101);
  });
  const auto deaths = run.facts().deaths;
  REQUIRE(deaths.size() == 1);
  CHECK(deaths[0].process.ending.kind == EndingKind::oom_killed);
  CHECK(deaths[0].tests == std::vector{0});
}

TEST_CASE("tests past the limit are counted as lost") {
  ScriptedRun run;
  for (int i = 0; i < 1030; ++i) run.mark("begin,parallel/" + std::to_string(i));
  CHECK(run.state.description().losses.at("too_many_tests") == 6);
}

}  // namespace leakwatch
