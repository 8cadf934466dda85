#include <doctest/doctest.h>

#include "scripted_run.h"

namespace leakwatch {

TEST_CASE("a task that is reported long after its test is that test's") {
  ScriptedRun run;
  run.test("a%0Ab", [] {});
  run.test("later", [] {});
  run.mark("done/");
  run.mark("left,type=timer,count=2,lang=javascript/a%0Ab\nsetInterval\nstart\tpoll.js\t12");
  run.mark("left/no such test\nworker");
  const Facts facts = run.facts();
  REQUIRE(facts.leftovers.size() == 2);
  const Leftover& timer = facts.leftovers.front();
  CHECK(timer.kind == FindingKind::tasks);
  CHECK(timer.blame.tests == std::vector{0});
  CHECK(timer.type + " " + timer.target == "timer setInterval");
  CHECK(timer.origin->stack->frames == std::vector<Frame>{{"start", "poll.js", 12}});
}

TEST_CASE("a task that goes is taken back, or is a note if it ran on") {
  ScriptedRun run;
  run.test("a", [&] {
    for (const std::string id : {"1", "2", "2", "3"}) run.mark("left,id=" + id + "/\npoll");
  });
  run.mark("gone,id=1/");
  run.mark("gone,id=2,late/");
  const Facts facts = run.facts();
  REQUIRE(facts.leftovers.size() == 2);
  CHECK(facts.leftovers[0].fate == Fate::ended_late);
  CHECK(facts.leftovers[1].fate == Fate::held);
}

TEST_CASE("a flood of tasks is bounded, and counted as a loss") {
  ScriptedRun run;
  run.test("a", [&] {
    for (int i = 0; i < 40; ++i) run.mark("left,count=2000000000/\npoll");
  });
  CHECK(run.facts().leftovers.size() < 200'000);
  CHECK(run.state.description().losses.at("too_many_tasks") > 0);
}

TEST_CASE("a dropped handle is blamed on the test that opened it, not on the one that collected it") {
  ScriptedRun run;
  run.test("opens", [&] { run.open(5); });
  run.test("collects", [&] {
    run.mark("dropped,fd=5/");
    run.send(HandleGone{5});
  });
  const Facts facts = run.facts();
  REQUIRE(facts.leftovers.size() == 1);
  CHECK(facts.leftovers[0].fate == Fate::dropped);
  CHECK(facts.leftovers[0].blame.tests == std::vector{0});
  CHECK(run.test_named("opens").handles_left == 0);
}

TEST_CASE("threads and handles take an adapter's names, frames and holders") {
  ScriptedRun run;
  run.test("a", [&] {
    run.send(ThreadStarted{ScriptedRun::kPid}, ScriptedRun::kPid, 101);
    run.mark("origin,tid=last/reader\nstart_reader\tlink.py\t5");
    run.open(5);
    run.mark("origin,fd=5/\nconnect\tdb.js\t9");
  });
  run.mark("holder,fd=5/\ndb.POOL");
  const Facts facts = run.facts();
  REQUIRE(facts.leftovers.size() == 2);
  CHECK(facts.leftovers[0].origin->stack->frames[0].function == "connect");
  CHECK(facts.leftovers[0].held_by == std::vector<std::string>{"db.POOL"});
  CHECK(facts.leftovers[1].target == "reader");
  CHECK(facts.leftovers[1].origin->stack->frames[0].line == 5);
}

TEST_CASE("a wake just after a thread's start does not make it a shared pool's") {
  const auto is_in_pool_after = [](Nanos pause, int later_tests) {
    ScriptedRun run;
    run.test("starts", [&] {
      run.send(ThreadStarted{ScriptedRun::kPid}, ScriptedRun::kPid, 101);
      run.mark("origin,tid=last/worker-1\nsubmit\tpool.py\t5");
    });
    run.wait(pause);
    for (int i = 0; i < later_tests; ++i) {
      run.test("submits " + std::to_string(i), [&] {
        for (int wake = 0; wake < 5; ++wake) run.send(ThreadWoke{true}, ScriptedRun::kPid, 101);
      });
    }
    return run.facts().leftovers.at(0).in_shared_pool;
  };
  CHECK_FALSE(is_in_pool_after(0ms, 2));
  CHECK(is_in_pool_after(0ms, 3));
  CHECK(is_in_pool_after(200ms, 1));
}

TEST_CASE("repeats are no tests, and show what grows with each") {
  ScriptedRun run;
  run.test("leaks", [&] { run.open(5); });
  run.test("opens once", [&] { run.open(6); });
  for (const std::string name : {"leaks", "opens once"}) {
    for (int i = 0; i < 4; ++i) {
      run.mark("begin,repeat/" + name);
      if (name == "leaks") run.open(10 + i);
      if (name == "leaks") run.take(50 * kMiB);
      run.mark("end,repeat/" + name);
    }
  }
  const Facts facts = run.facts();
  CHECK(facts.report.tests.size() == 2);
  CHECK(facts.leftovers.size() == 2);
  CHECK(facts.report.run.peak_bytes == 0);
  CHECK(facts.repeated.at("leaks").growing.size() == 1);
  CHECK(facts.repeated.at("leaks").least_step_bytes == 50 * kMiB);
  CHECK(facts.repeated.at("opens once").repeats == 4);
  CHECK(facts.repeated.at("opens once").growing.empty());
}

}  // namespace leakwatch
