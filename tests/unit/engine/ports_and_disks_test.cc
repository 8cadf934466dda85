#include <doctest/doctest.h>
#include <fmt/core.h>

#include "judge/compare/known_causes.h"
#include "model/text.h"
#include "scene.h"

namespace leakwatch {
namespace {

const PortAddress kWebPort{1, "tcp", "127.0.0.1", 8080};

struct RefusedSuite : Scene {
  void test(const std::string& name, const std::string& outcome, std::vector<Event::What> events) {
    mark(100, "begin/" + name);
    for (Event::What& what : events) send(100, std::move(what));
    pass(100ms);
    mark(100, outcome.empty() ? "end/" + name : "end,outcome=" + outcome + "/" + name);
    pass(100ms);
  }

  Report ended(int status) {
    exit(100, {EndingKind::exited, status});
    return finish(run);
  }

  const WatchedRun& run = start_run(100);
};

std::vector<Finding> findings_of_kind(Report report, FindingKind kind) {
  std::erase_if(report.findings, [&](const Finding& finding) { return finding.kind != kind; });
  return report.findings;
}

Report port_left_open(const std::string& outcome, int status, const PortAddress& wanted = kWebPort) {
  RefusedSuite suite;
  suite.test("serves", outcome.empty() ? "" : "passed",
             {PortBound{kWebPort, 7}, HandleSeen{5, {"tcp listener", "127.0.0.1:8080", 7}}});
  suite.test("wants", outcome, {PortRefused{wanted}});
  return suite.ended(status);
}

DiskUsage disk_with_free(Bytes free_bytes) { return {"/work", false, 1000 * kMiB, free_bytes, 1000, 900}; }

// The tests are numbered as the shares are, and the last is refused.
Report disk_filled_by(const std::vector<Bytes>& mebibytes) {
  RefusedSuite suite;
  DiskFilled filled{disk_with_free(0)};
  for (int test = 0; test < std::ssize(mebibytes); ++test) {
    filled.shares.push_back(
        {fmt::format("/work/model{}.bin", test), false, 1, mebibytes[test] * kMiB, {test}});
    filled.refusals = {{"/work/corpus", SpaceUse::write, 100, {test}}};
    suite.test(fmt::format("t{}", test), test + 1 == std::ssize(mebibytes) ? "failed" : "passed", {});
  }
  suite.send(100, filled);
  return suite.ended(1);
}

TEST_CASE("a port's holder is accused as surely as the refused test is known to have failed") {
  const auto severities = [](const std::string& outcome, int status) {
    Names names;
    for (const Finding& finding : findings_of_kind(port_left_open(outcome, status), FindingKind::ports))
      names.emplace_back(name_of(finding.severity));
    return names;
  };
  CHECK(severities("failed", 1) == Names{"leak"});
  CHECK(severities("", 1) == Names{"suspect"});
  CHECK(severities("", 0).empty());
  CHECK(severities("passed", 1).empty());
}

TEST_CASE("a listener of another address, protocol or network is not in the way") {
  const auto culprits = [](const PortAddress& wanted) {
    return findings_of_kind(port_left_open("failed", 1, wanted), FindingKind::ports).at(0).tests;
  };
  CHECK(culprits({1, "tcp", "::", 8080}) == Names{"serves"});
  CHECK(culprits({1, "tcp", "127.0.0.2", 8080}).empty());
  CHECK(culprits({1, "udp", "127.0.0.1", 8080}).empty());
  CHECK(culprits({2, "tcp", "127.0.0.1", 8080}).empty());
}

TEST_CASE("a test that closed its port is not blamed for whoever has it now") {
  RefusedSuite suite;
  suite.test("closes", "passed", {PortBound{kWebPort, 7}});
  suite.test("wants", "failed",
             {PortRefused{kWebPort}, PortHolderRead{kWebPort, PortHolding::process, 9, 555, "nginx"}});
  const Finding finding = suite.ended(1).findings.at(0);
  CHECK(finding.tests.empty());
  CHECK(contains(finding.what, "nginx (pid 555) had it, outside the run"));
}

TEST_CASE("a host without IPv6 has not run out of ports, and ports taken long ago are free again") {
  RefusedSuite suite;
  suite.test("churns", "passed", {PortsTaken{1, 28'000}});
  suite.pass(61s);
  suite.test("prefers_ipv6", "failed", {PortRefused{{1, "tcp", "::"}, PortCall::connect, 40}});
  suite.test("connects", "failed", {PortRefused{{1, "tcp", "0.0.0.0"}, PortCall::connect, 28'000}});
  const Finding finding = suite.ended(1).findings.at(0);
  CHECK(finding.tests.empty());
  CHECK(finding.victims == Names{"connects"});
}

TEST_CASE("a full disk is blamed on those who hold the bulk of it") {
  const Finding filler = disk_filled_by({400, 2, 380, 60}).findings.at(0);
  CHECK((filler.kind == FindingKind::files && filler.severity == Severity::leak));
  CHECK(filler.what == "file /work/model*.bin filled the disk at /work (ENOSPC)");
  CHECK(filler.tests == Names{"t0", "t2"});
  CHECK(filler.victims == Names{"t3"});

  SUBCASE("and on nobody else, if the victim filled it or it was full before") {
    for (const Report& report : {disk_filled_by({30, 900}), disk_filled_by({2, 2})}) {
      REQUIRE(report.findings.size() == 1);
      CHECK(report.findings.front().kind == FindingKind::limit);
    }
  }
}

TEST_CASE("a baseline that never looked at ports and files does not make them new") {
  Report baseline = RefusedSuite().ended(0);
  std::vector<Finding> findings = disk_filled_by({900, 10}).findings;
  findings.push_back(port_left_open("failed", 1).findings.front());
  const auto looked_for = [&] {
    return std::ranges::count_if(
        findings, [&](const Finding& finding) { return KnownCauses(baseline).looked_for(finding); });
  };
  CHECK(looked_for() == 3);
  std::erase(baseline.run.checked_kinds, "files");
  std::erase(baseline.run.checked_kinds, "ports");
  CHECK(looked_for() == 0);
  baseline.run.checked_kinds.clear();
  CHECK(looked_for() == 0);
}

TEST_CASE("files that could not be followed are counted, and fail no gate") {
  RefusedSuite suite;
  suite.test("builds", "passed", {EventsLost{{{kDetailLoss, 40}}}, FilesLeft{.unfollowed = 2}});
  const Run run = suite.ended(0).run;
  CHECK(run.events_lost == 0);
  CHECK(run.unchecked.at(0).starts_with("42 of the run's files and ports"));
}

TEST_CASE("an alert names the test before it fills a disk, and not for one that was nearly full before") {
  for (const Bytes step : {Bytes{0}, kMiB}) {
    RefusedSuite suite;
    suite.mark(100, "begin/exports");
    Bytes free_bytes = step == 0 ? 20 * kMiB : 400 * kMiB;
    Bytes written = 0;
    suite.pass(25s, [&] {
      suite.send(100,
                 DiskSampled{
                     disk_with_free(free_bytes -= step), 1, {{"/work/out", false, 1, written += step, {0}}}});
    });
    REQUIRE(suite.host.posted.size() == (step == 0 ? 0 : 1));
    if (step == 0) continue;
    CHECK(suite.host.posted.front().trouble == Trouble::disk_full);
    CHECK(contains(suite.host.posted.front().message, "will be full in about 20 s"));
    CHECK(contains(suite.host.posted.front().message, "exports has"));
    suite.ended(0);
    CHECK(suite.host.posted.back().resolved);
  }
}

}  // namespace
}  // namespace leakwatch
