#include <doctest/doctest.h>

#include "fixtures.h"

namespace leakwatch {

TEST_CASE("s sorts by the next column") {
  TopState state = state_showing(busy_host());
  type(state, "s");
  CHECK(comes_before(screen_of(state), "TestLarge", "test_reconnect"));
  type(state, "S");
  CHECK(comes_before(screen_of(state), "test_reconnect", "TestLarge"));
}

TEST_CASE("a filter keeps a match with what is above it, and its letters are no commands") {
  TopState state = state_showing(busy_host());
  CHECK_FALSE(type(state, "/TIDYq"));
  CHECK(contains(screen_of(state), "Nothing matches"));
  type(state, SpecialKey::backspace);
  type(state, SpecialKey::enter);
  CHECK(comes_before(screen_of(state), "pytest -n2", "test_tidy"));
  CHECK_FALSE(contains(screen_of(state), "test_reconnect"));
  CHECK_FALSE(wanted_by(state).most_workers);
  type(state, SpecialKey::escape);
  CHECK(contains(screen_of(state), "test_reconnect"));
}

TEST_CASE("rows fold one by one, or all at once") {
  TopState state = state_showing(busy_host());
  type(state, " ");
  CHECK_FALSE(contains(screen_of(state), "test_reconnect"));
  CHECK(contains(screen_of(state), "TestLarge"));
  type(state, "-");
  CHECK_FALSE(contains(screen_of(state), "TestLarge"));
  type(state, "+");
  CHECK(comes_before(screen_of(state), "test_reconnect", "TestLarge"));
}

TEST_CASE("a pause holds the screen while snapshots go on coming") {
  TopState state = state_showing(busy_host());
  type(state, "p");
  take_snapshot(state, {});
  CHECK(comes_before(screen_of(state), "PAUSED", "test_reconnect"));
  type(state, "p");
  CHECK_FALSE(contains(screen_of(state), "test_reconnect"));
}

TEST_CASE("Enter opens the test at the cursor, until its run ends") {
  TopState state = state_showing(busy_host());
  type(state, "jj");
  type(state, SpecialKey::enter);
  CHECK(wanted_by(state).focus == LiveFocus{"bbbb", 1});
  take_snapshot(state, {});
  CHECK_FALSE(state.opened);
  CHECK(contains(screen_of(state), "leakwatch report bbbb"));
}

TEST_CASE("the cursor scrolls to rows that are off the screen") {
  LiveSnapshot snapshot;
  for (int i = 0; i < 50; ++i)
    snapshot.runs.push_back(
        run_of(std::to_string(i), "ctest", {test_growing(0, "case" + std::to_string(i), 0, 50 - i)}));
  TopState state = state_showing(snapshot);
  CHECK_FALSE(contains(screen_of(state), "case49"));
  type(state, SpecialKey::end);
  CHECK(contains(screen_of(state), "case49"));
}

TEST_CASE("only y stops a run, and it is the run that was asked about") {
  TopState state = state_showing(busy_host());
  CHECK_FALSE(type(state, "xn"));
  CHECK_FALSE(type(state, "y"));
  type(state, "x");
  LiveSnapshot overtaken = busy_host();
  overtaken.runs[0].bytes_per_second = kGiB;
  take_snapshot(state, overtaken);
  CHECK(contains(screen_of(state), "Stop run bbbb, pytest -n2? y/N"));
  const auto task = type(state, "y");
  REQUIRE(task);
  CHECK(task->kind == BackgroundTask::Kind::stop_run);
  CHECK(task->subject == "bbbb");
}

TEST_CASE("what is no run cannot be stopped") {
  TopState state = state_showing(busy_host());
  type(state, SpecialKey::end);
  CHECK_FALSE(type(state, "xy"));
}

}  // namespace leakwatch
