#include <doctest/doctest.h>

#include "judge/compare/changes.h"
#include "judge/findings/basic_mode.h"

namespace leakwatch {
namespace {

Finding left_by(FindingKind kind, const std::string& subject, const std::string& test) {
  return {.kind = kind,
          .severity = Severity::leak,
          .tests = {test},
          .count = 9,
          .what = subject,
          .subject = subject};
}

Report watched_in(const std::string& mode, std::vector<Finding> findings) {
  Report report{.run = {.verdict = Verdict::leaks, .runners = {{"pytest", "test"}}, .mode = mode},
                .tests = {{.name = "a", .finished = true}, {.name = "b", .finished = true}},
                .findings = std::move(findings)};
  const auto kinds = names(FindingKind{});
  report.run.checked_kinds.assign(kinds.begin(), kinds.end());
  note_limits_of_basic_mode(report);
  return report;
}

std::string changes_between(const Report& before, const Report& after) {
  std::string words;
  for (const FindingChange& entry : finding_changes(before, after))
    words.append(name_of(entry.change)).append(" ");
  return words;
}

}  // namespace

TEST_CASE("a leak that the other mode names or blames differently is neither new nor fixed") {
  const Report kernel = watched_in("kernel", {left_by(FindingKind::handles, "unix client /run/db", "a")});
  for (const char* test : {"a", "b"}) {
    const Finding renamed = left_by(FindingKind::handles, "unix socket", test);
    CHECK(changes_between(kernel, watched_in("kernel", {renamed})) == "new fixed ");
    CHECK(changes_between(kernel, watched_in("basic", {renamed})) == "unchecked unchecked ");
    CHECK(changes_between(watched_in("basic", {renamed}), kernel) == "unchecked unchecked ");
  }
}

TEST_CASE("what basic mode cannot see is neither new nor fixed") {
  const Report kernel = watched_in("kernel", {left_by(FindingKind::tmpfs, "file /dev/shm/x", "a")});
  CHECK(changes_between(kernel, watched_in("basic", {})) == "unchecked ");
  CHECK(changes_between(watched_in("basic", {}), kernel) == "unchecked ");

  Report without_runner = watched_in("basic", {});
  without_runner.run.runners.clear();
  CHECK(changes_between(without_runner, watched_in("kernel", {left_by(FindingKind::handles, "pipe", "a")})) ==
        "unchecked ");
}

TEST_CASE("a leak that the other mode would have seen is new") {
  const Finding old = left_by(FindingKind::handles, "file /a.db", "a");
  const Finding fresh = left_by(FindingKind::handles, "pipe", "b");
  CHECK(changes_between(watched_in("kernel", {old}), watched_in("basic", {old, fresh})) == "same new ");
  CHECK(changes_between(watched_in("basic", {old}), watched_in("kernel", {old, fresh})) == "same new ");
}

TEST_CASE("basic mode names the runners whose tests it cannot see") {
  Report report{.run = {.mode = "basic"}, .processes = {{.command = "/usr/bin/cargo test --release"}}};
  note_limits_of_basic_mode(report);
  CHECK(report.run.unchecked.front().starts_with("cargo test names its tests in its output"));
}

}  // namespace leakwatch
