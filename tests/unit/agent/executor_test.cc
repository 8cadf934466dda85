#include <doctest/doctest.h>

#include <future>

#include "agent/executor.h"

namespace leakwatch {
namespace {

// An executor whose lane of queries is busy until run() is called.
struct HeldLane {
  HeldLane() {
    std::promise<void> started;
    executor.submit({JobLane::queries}, [&started, released = release.get_future().share()] {
      started.set_value();
      released.wait();
    });
    started.get_future().wait();
  }

  bool ask(unsigned user, ClientId client, char name) {
    return executor.submit(
        {JobLane::queries, user, client}, [=, this] { return worked += name, name; },
        [this](char answer) { answered += answer; });
  }

  void run() {
    release.set_value();
    while (executor.backlog(JobLane::queries) > 0) std::this_thread::yield();
    loop.post([this] { loop.stop(); });
    loop.run();
  }

  Loop loop;
  std::promise<void> release;
  std::string worked;
  std::string answered;
  Executor executor{loop};
};

TEST_CASE("users take turns, and each keeps their own order") {
  HeldLane lane;
  for (const char name : {'a', 'b', 'c'}) lane.ask(1, 1, name);
  lane.ask(2, 2, 'X');
  lane.run();
  CHECK(lane.answered == "aXbc");
}

TEST_CASE("a full queue refuses only its own user") {
  HeldLane lane;
  int accepted = 0;
  while (accepted < 10'000 && lane.ask(1, 1, 'a')) ++accepted;
  CHECK(accepted == 128);
  CHECK(lane.ask(2, 2, 'X'));
  lane.executor.submit_or(
      {JobLane::queries, 1}, [] { return 'w'; }, [&](char answer) { lane.answered += answer; }, '!');
  lane.run();
  CHECK(lane.answered.starts_with("!aX"));
}

TEST_CASE("the jobs of a client that has gone do not run") {
  HeldLane lane;
  lane.ask(1, 1, 'a');
  lane.ask(1, 2, 'b');
  lane.executor.cancel(1);
  lane.run();
  CHECK(lane.worked == "b");
}

TEST_CASE("a job under way is asked to stop, and its answer is dropped") {
  HeldLane lane;
  std::promise<void> started;
  const auto endless = [&](const std::stop_token& stop) {
    started.set_value();
    while (!stop.stop_requested()) std::this_thread::yield();
    return 'e';
  };
  lane.executor.submit({JobLane::judge, 1, 1}, endless, [&](char answer) { lane.answered += answer; });
  started.get_future().wait();  // so one stuck lane holds up no other
  lane.executor.cancel(1);
  while (lane.executor.backlog(JobLane::judge) > 0) std::this_thread::yield();
  lane.run();
  CHECK(lane.answered.empty());
}

TEST_CASE("writes to the store are finished at the end") {
  Loop loop;
  int written = 0;
  {
    Executor executor(loop);
    for (int i = 0; i < 100; ++i) executor.submit({JobLane::store}, [&] { ++written; });
  }
  CHECK(written == 100);
}

}  // namespace
}  // namespace leakwatch
