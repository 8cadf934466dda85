#include "judge/findings/test_leftovers.h"

#include <doctest/doctest.h>

#include <algorithm>

namespace leakwatch {
namespace {

Leftover file_left_by(int test, std::string path, std::optional<double> seconds = {}) {
  return {.blame = {.tests = {test}}, .type = "file", .target = std::move(path), .taken_seconds = seconds};
}

TEST_CASE("a few leftovers are listed one by one, in the order in which they were taken") {
  std::vector<Leftover> left{file_left_by(1, "/b"), file_left_by(1, "/a", 2), file_left_by(1, "/a", 1),
                             file_left_by(0, "/c", 9), file_left_by(0, "/shared")};
  left.back().blame.tests = {0, 1};
  const auto rows = leftovers_by_test(left);
  REQUIRE(rows.size() == 4);
  CHECK((rows[0].target == "/c" && rows[1].first_seconds == 1 && rows[2].first_seconds == 2));
  CHECK((rows[3].target == "/b" && !rows[3].first_seconds));
}

TEST_CASE("many leftovers of one test are merged, and none goes uncounted") {
  std::vector<Leftover> left;
  left.reserve(1000);
  for (int i = 0; i < 1000; ++i) left.push_back(file_left_by(i % 2, i % 2 ? "/log" : std::to_string(i), i));
  const auto rows = leftovers_by_test(left);
  REQUIRE(rows.size() == 2);
  CHECK((rows[0].count == 500 && rows[0].type == "file" && rows[0].target.empty()));
  CHECK((rows[1].target == "/log" && rows[1].first_seconds == 1 && rows[1].last_seconds == 999));
}

TEST_CASE("with too many leaking tests, those that left most keep their rows") {
  constexpr int kTests = 2 * kMaxLeftoverRows;
  std::vector<Leftover> left{file_left_by(kTests - 1, "/another")};
  for (int test = 0; test < kTests; ++test) left.push_back(file_left_by(test, "/log"));
  const auto rows = leftovers_by_test(left);
  CHECK(rows.size() == kMaxLeftoverRows);
  CHECK(std::ranges::count(rows, kTests - 1, &TestLeftover::test) == 2);
}

}  // namespace
}  // namespace leakwatch
