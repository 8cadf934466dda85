// Runs that took a guest to stage, replayed.
#include <doctest/doctest.h>
#include <fcntl.h>

#include <algorithm>

#include "model/text.h"
#include "recording/replay.h"

namespace leakwatch {
namespace {

using Names = std::vector<std::string>;

Report replay_scene(const std::string& name) {
  const std::string path = LEAKWATCH_SOURCE_DIR "/tests/fixtures/recordings/" + name + ".recording";
  const Replay replay = replay_recording(Fd(open(path.c_str(), O_RDONLY))).value();
  REQUIRE((!replay.is_cut_off && replay.report.run.events_lost == 0));
  return replay.report;
}

Finding finding_of(const Report& report, FindingKind kind) {
  const auto found = std::ranges::find(report.findings, kind, &Finding::kind);
  REQUIRE(found != report.findings.end());
  return *found;
}

TEST_CASE("a test that the kernel kills at its cgroup's limit is named, with what it held") {
  const Report report = replay_scene("oom-kill");
  CHECK((report.run.verdict == Verdict::died && report.run.exit_status == 137));
  const Finding death = finding_of(report, FindingKind::death);
  CHECK((death.tests == Names{"test_reconnect"} && contains(death.what, "OOM killer")));
  CHECK((death.bytes > 90 * kMiB && death.bytes < 100 * kMiB && !death.stacks.empty()));
  CHECK(finding_of(report, FindingKind::handles).count == 7);
  CHECK(report.tests.at(0).kept_bytes < kMiB);
}

TEST_CASE("pids.max and the inotify limit name their holders and their victims") {
  const Finding pids = finding_of(replay_scene("pids-max"), FindingKind::limit);
  CHECK((pids.subject == "pids.max" && pids.tests == Names{"forks"} && pids.victims == Names{"victim"}));
  const Finding inotify = finding_of(replay_scene("inotify"), FindingKind::limit);
  CHECK(inotify.subject == "fs.inotify.max_user_instances");
  CHECK((inotify.tests == Names{"watches"} && inotify.victims == Names{"next"}));
}

TEST_CASE("a ceiling blames the test that holds the memory, and not the one that asked last") {
  const Report report = replay_scene("ceiling");
  CHECK(report.run.verdict == Verdict::stopped);
  CHECK(finding_of(report, FindingKind::ceiling).tests == Names{"holder"});
  CHECK(std::ranges::count(report.findings, FindingKind::death, &Finding::kind) == 0);
}

TEST_CASE("Docker's containers are their tests', by the command, by name and by Compose") {
  const Report report = replay_scene("containers-started");
  const Finding left = finding_of(report, FindingKind::containers);
  CHECK((left.severity == Severity::leak && left.tests == Names{"by_cli", "by_name", "by_compose"}));
  CHECK(left.what == "container by-cli, by-name, shop-queue-1 (tiny)");
  CHECK(report.findings.at(1).what == "container collected (tiny), started outside the tests");
  const Test& heavy = report.tests.at(4);
  CHECK((heavy.container_peak_bytes / kMiB == 100 && heavy.peak_bytes < 10 * kMiB));
}

TEST_CASE("the kill of a service container names the test that was filling it") {
  const Finding death = finding_of(replay_scene("containers-killed"), FindingKind::death);
  CHECK((death.severity == Severity::fatal && death.tests == Names{"bulk_load"}));
  CHECK(death.what.ends_with("in container orders-db (tiny), whose memory limit is 24 MiB"));
}

}  // namespace
}  // namespace leakwatch
