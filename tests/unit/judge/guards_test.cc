#include <doctest/doctest.h>

#include "judge/guards/breach.h"
#include "judge/guards/stall_clock.h"

namespace leakwatch {

TEST_CASE("a ceiling is passed only above it, and only if it is set") {
  CHECK_FALSE(passed_ceiling({}, {kGiB, 1'000'000}));
  CHECK_FALSE(passed_ceiling({kGiB, 100}, {kGiB, 100}));
  CHECK(passed_ceiling({kGiB, 100}, {kGiB + 1, 100}) == Ceiling::memory);
  CHECK(passed_ceiling({kGiB, 100}, {kGiB, 101}) == Ceiling::handles);
}

TEST_CASE("a ceiling blames those that hold much, or says why it blames no one") {
  const auto finding_for_held = [](const std::map<std::string, std::int64_t>& held) {
    return ceiling_finding(Ceiling::handles, {.max_handles = 999}, {0, 1000}, held);
  };
  CHECK(finding_for_held({{"a", 300}, {"b", 500}, {"c", 110}, {"last", 5}}).tests ==
        std::vector<std::string>{"b", "a"});

  const Finding outside = finding_for_held({{"last", 5}});
  CHECK(outside.tests.empty());
  CHECK(outside.what == "the run passed its ceiling of 999 handles, mostly outside any test");

  std::map<std::string, std::int64_t> many;
  for (int i = 0; i < 100; ++i) many[std::to_string(i)] = 9;
  CHECK(finding_for_held(many).what.ends_with("no single culprit: 100 tests each hold a little"));
}

TEST_CASE("a file is timed only while no test runs inside it, and each stall is told once") {
  StallClock clock;
  std::deque<Test> tests{{.name = "file"}, {.name = "slow", .parent = 0, .start_seconds = 1}};
  CHECK(clock.stalled(tests, {0, 1}, 3.9, 3).empty());
  CHECK(clock.stalled(tests, {0, 1}, 4.1, 3) == std::vector{1});
  CHECK(clock.stalled(tests, {0, 1}, 9, 3).empty());

  tests.push_back({.name = "began and ended between two looks", .parent = 0, .start_seconds = 11});
  CHECK(clock.stalled(tests, {0}, 12.5, 3).empty());
  CHECK(clock.stalled(tests, {0}, 15.6, 3) == std::vector{0});
}

}  // namespace leakwatch
