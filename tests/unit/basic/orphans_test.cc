#include "basic/orphans.h"

#include <doctest/doctest.h>

#include <vector>

namespace leakwatch {
namespace {

constexpr int kSessionOfRun = 1;

Kinship worker(int pid, bool is_in_a_test, std::uint64_t output) {
  return {pid, kSessionOfRun, "python3", {output, output}, false, is_in_a_test};
}

int ancestor_among(const std::vector<Kinship>& known, std::uint64_t output = 0) {
  return likely_ancestor({99, 50, "server", {output, output}}, known, kSessionOfRun);
}

}  // namespace

TEST_CASE("an orphan is the running test's, if only one is running") {
  CHECK(ancestor_among({worker(2, false, 7), worker(3, true, 7)}) == 3);
  CHECK(ancestor_among({worker(2, false, 7)}) == 0);
}

TEST_CASE("among parallel tests an orphan is nobody's, unless it writes where only one of them does") {
  CHECK(ancestor_among({worker(2, true, 7), worker(3, true, 8)}, 8) == 3);
  CHECK(ancestor_among({worker(2, true, 7), worker(3, true, 7)}, 7) == 0);
  CHECK(ancestor_among({worker(2, true, 7), worker(3, true, 8)}) == 0);
}

TEST_CASE("an earlier test's daemon is not blamed on the test that is running") {
  CHECK(ancestor_among({worker(3, true, 7), {.pid = 50, .session = 50}}) == 50);
  CHECK(ancestor_among({worker(3, true, 7), {.pid = 40, .program = "server", .has_just_ended = true}}) == 40);
}

}  // namespace leakwatch
