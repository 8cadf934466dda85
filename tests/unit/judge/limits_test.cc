#include "judge/pressure/limits.h"

#include <doctest/doctest.h>

namespace leakwatch {
namespace {

using TestNames = std::vector<std::string>;
const Limit kFullTable{LimitKind::descriptors, 1024, 1024};

TEST_CASE("limits: the holders are blamed, and who is refused afterwards is a victim") {
  Refusals refusals({{"opens_a_log", 1}, {"leaks", 1000}});
  for (const char* test : {"leaks", "next", "next", "last"}) refusals.note(test);
  const Finding finding = refusals.finding(kFullTable);
  CHECK(finding.what == "RLIMIT_NOFILE was reached, at 1,024 descriptors");
  CHECK(finding.tests == TestNames{"leaks"});
  CHECK(finding.victims == TestNames{"next", "last"});
  CHECK(finding.severity == Severity::suspect);
}

TEST_CASE("limits: a test that only runs into a limit itself is a note") {
  Refusals refusals({{"handles_emfile", 1000}});
  refusals.note("handles_emfile");
  CHECK(refusals.finding(kFullTable).severity == Severity::note);
}

TEST_CASE("limits: tests that hold little of a shared limit are not blamed for it") {
  Refusals refusals({{"forks_once", 1}});
  refusals.note("forks_once");
  const Finding finding = refusals.finding({LimitKind::pids_max, 500, 500, "/ci"});
  CHECK(finding.tests.empty());
  CHECK(finding.victims == TestNames{"forks_once"});
  CHECK(finding.what == "pids.max of cgroup /ci was reached, at 500 processes and threads");
}

TEST_CASE("limits: the levels") {
  CHECK(!limit_level({.most = 100, .used = 79}));
  CHECK(limit_level({.most = 100, .used = 80}) == AlertLevel::warning);
  CHECK(limit_level({.most = 100, .used = 95}) == AlertLevel::critical);
}

}  // namespace
}  // namespace leakwatch
