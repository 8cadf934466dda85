#include <doctest/doctest.h>
#include <fmt/core.h>

#include "judge/findings/gate.h"
#include "judge/findings/judge.h"
#include "judge/findings/patterns.h"

namespace leakwatch {
namespace {

struct Evidence : Facts {
  Evidence() { hosts = 1; }

  Attribution add_test(const std::string& name, int host = 0) {
    report.tests.push_back({.name = name, .finished = true});
    return {Phase::test, {static_cast<int>(report.run.test_count++)}, host};
  }
  KeptMemory& keeps(const std::string& name, Bytes bytes, int host = 0) {
    return kept.emplace_back(KeptMemory{add_test(name, host), bytes});
  }
  void leaves(const std::string& name, const std::string& path, int count = 1, int host = 0) {
    leftovers.insert(leftovers.end(), count, {FindingKind::handles, add_test(name, host), "file", path});
  }
  Report judged(const RunSettings& settings = {}) const { return judge_run(*this, settings); }
};

}  // namespace

TEST_CASE("patterns fold what varies") {
  CHECK(pattern_of("file", "/tmp/pytest-of-ci/pytest-3/test_a0/state.db") ==
        "file /tmp/pytest-of-ci/*/state.db");
  CHECK(pattern_of("file", "/tmp/tmpk3_x9abq.log") == "file /tmp/tmp*.log");
  CHECK(pattern_of("file", "/srv/job-81/cache/a81fc3e2.bin") == "file /srv/job-*/cache/*.bin");
  CHECK(pattern_of("tcp client", "10.0.0.7:5432") == "tcp client 10.0.0.7:5432");
  CHECK(pattern_of("tcp client", "[::1]:41234") == "tcp client [::1]:*");
  CHECK(pattern_of("process", "/usr/bin/redis-server") == "process redis-server");
  CHECK(test_family("t/a1.py::C::test_2[x.y]") == "t/a1.py::C::test_*");
  CHECK(test_module("Cache.Keeps") == "Cache");
}

TEST_CASE("a pattern is a leak from three tests or twenty times, and else a note") {
  Evidence evidence;
  evidence.leaves("a", "/x/log", 9);
  evidence.leaves("b", "/x/log", 10);
  CHECK(evidence.judged().run.verdict == Verdict::clean);
  SUBCASE("a third test") {
    evidence.leaves("c", "/x/log"), evidence.leftovers.erase(evidence.leftovers.begin());
  }
  SUBCASE("a twentieth time") { evidence.leftovers.push_back(evidence.leftovers.front()); }
  CHECK(evidence.judged().run.verdict == Verdict::leaks);
}

TEST_CASE("a test function that leaves a different file each time is one leak") {
  Evidence evidence;
  for (const char* name : {"red", "green", "blue"}) {
    evidence.leaves(fmt::format("t.py::test_opens[{}]", name), fmt::format("/{0}/{0}", name));
  }
  evidence.leaves("t.py::test_logs", "/var/app.log");
  const auto findings = evidence.judged().findings;
  REQUIRE(findings.size() == 2);
  CHECK(findings[0].severity == Severity::leak);
  CHECK(findings[0].tests.size() == 3);
  CHECK(findings[1].severity == Severity::note);
}

TEST_CASE("related tests share a memory finding, without a neighbour's warm-up") {
  Evidence evidence;
  for (const char* name : {"a", "b", "c"}) evidence.keeps(fmt::format("t.py::test_{}", name), 40 * kMiB);
  evidence.keeps("t.py::test_warms_up", 5 * kMiB);
  evidence.keeps("u.py::test_elsewhere", 30 * kMiB);
  const auto findings = evidence.judged().findings;
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].tests == std::vector<std::string>{"t.py::test_a", "t.py::test_b", "t.py::test_c"});
  CHECK(findings[0].bytes == 120 * kMiB);
}

TEST_CASE("kept memory is only suspect while something else could explain it") {
  Evidence evidence;
  KeptMemory& kept = evidence.keeps("t", 150 * kMiB);
  CHECK(evidence.judged().run.verdict == Verdict::leaks);
  SUBCASE("garbage") { kept.may_be_garbage = true; }
  SUBCASE("a library") { kept.code_bytes = 40 * kMiB; }
  SUBCASE("a late teardown") { kept.fate = Fate::released_before_exit; }
  CHECK(evidence.judged().run.verdict == Verdict::suspect);
}

TEST_CASE("small growth that arrives in huge pages singles out no test") {
  Evidence evidence;
  for (int n = 0; n < 2000; ++n)
    evidence.keeps(fmt::format("t.py::test_small[{}]", n), n % 20 == 0 ? 2 * kMiB : 0);
  const auto findings = evidence.judged().findings;
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].kind == FindingKind::slope);
  CHECK(findings[0].severity == Severity::leak);
}

TEST_CASE("a large suite's bookkeeping and many workers' warm-ups are no leak") {
  Evidence evidence;
  SUBCASE("bookkeeping") {
    for (int n = 0; n < 30'000; ++n) evidence.keeps(std::to_string(n), 5 * kKiB);
  }
  SUBCASE("warm-ups") {
    evidence.hosts = 32;
    for (int host = 0; host < 32; ++host) evidence.keeps(fmt::format("t.py::test[{}]", host), 8 * kMiB, host);
  }
  CHECK(evidence.judged().run.verdict != Verdict::leaks);
}

TEST_CASE("an allowance for some of a finding's tests leaves it standing for the rest") {
  Evidence evidence;
  for (const char* name : {"old_a", "old_b", "fresh"}) evidence.leaves(name, "/x/log");
  const auto findings = evidence.judged({.allow = {{.test = "old_*", .reason = "known"}}}).findings;
  REQUIRE(findings.size() == 2);
  CHECK(findings[0].tests == std::vector<std::string>{"fresh"});
  CHECK(findings[1].allowed_because == "known");
}

TEST_CASE("lost evidence is never clean, and never passes a gate") {
  Evidence evidence;
  evidence.add_test("t");
  const Gate gate{Severity::leak};
  CHECK(apply_gate(gate, evidence.judged(), 0).status == 0);
  evidence.report.run.losses["ring_full"] = 1;
  CHECK(evidence.judged().run.verdict == Verdict::suspect);
  CHECK(apply_gate(gate, evidence.judged(), 0).status == 125);
  CHECK(apply_gate(gate, evidence.judged(), 2).status == 2);
  CHECK(apply_gate({}, evidence.judged(), 0).status == 0);
}

TEST_CASE("the pipes to unrelated tests' helpers are only suspect") {
  const auto verdict = [](const std::vector<std::string>& names, int helpers_each) {
    Evidence evidence;
    for (const std::string& name : names) {
      evidence.leftovers.push_back({FindingKind::handles, evidence.add_test(name), "pipe"});
      evidence.report.tests.back().threads_left = helpers_each;
    }
    return evidence.judged().run.verdict;
  };
  CHECK(verdict({"t::pool", "t::tracker", "t::queue"}, 1) == Verdict::suspect);
  CHECK(verdict({"t::pool", "t::tracker", "t::queue"}, 0) == Verdict::leaks);
  CHECK(verdict({"t::pool[1]", "t::pool[2]", "t::pool[3]"}, 1) == Verdict::leaks);
}

}  // namespace leakwatch
