#include "judge/compare/baselines.h"

#include <doctest/doctest.h>

namespace leakwatch {
namespace {

using RunIds = std::vector<std::string>;

// An id such as "2u" is the command u at commit 2. The command m is the merged run. They come oldest first.
RunIds chosen_among(const RunIds& ids, const BaselineNeed& need) {
  std::vector<BaselineCandidate> candidates;
  for (const std::string& id : ids) {
    const std::string commit = id.substr(0, 1);
    candidates.push_back(
        {id, static_cast<double>(candidates.size()), id[1] == 'm', commit, id.substr(1), commit});
  }
  return choose_baseline(candidates, need);
}

}  // namespace

TEST_CASE("each command of a job has its own baseline, until another replaces it") {
  CHECK(chosen_among({"1u", "1s", "2u", "2s"}, {.command = "u"}) == RunIds{"2u"});
  CHECK(chosen_among({"1u", "1s", "2u"}, {.command = "s"}) == RunIds{"1s"});
  CHECK(chosen_among({"1u", "2v"}, {.command = "u"}) == RunIds{"2v"});
  CHECK(chosen_among({"1u", "2u"}, {.command = "u", .excluded = {"2u"}}) == RunIds{"1u"});
  CHECK(chosen_among({}, {}).empty());
}

TEST_CASE("a merged run is the baseline for as long as the job is merged") {
  CHECK(chosen_among({"1m", "1a", "1b"}, {.command = "a"}) == RunIds{"1m"});
  CHECK(chosen_among({"1m", "1a", "1b", "2a"}, {.command = "a"}) == RunIds{"1m"});
  CHECK(chosen_among({"1m", "1a", "2a", "3a"}, {.command = "a"}) == RunIds{"3a"});
}

TEST_CASE("a job of several runs is not held against one that is still under way") {
  for (const ReportUnit unit : {ReportUnit::whole_job, ReportUnit::all_shards}) {
    CHECK(chosen_among({"1u", "1s", "2u"}, {.unit = unit, .run_count = 2}) == RunIds{"1s", "1u"});
    CHECK(chosen_among({"1u", "1s", "2u"}, {.unit = unit, .run_count = 1}) == RunIds{"2u"});
  }
}

TEST_CASE("only a complete run that is surely no pull request's can be a baseline") {
  const Run good{.verdict = Verdict::leaks,
                 .job = {.system = "github", .branch = "main", .pull_request = false}};
  CHECK(can_be_baseline(good));
  const std::vector<void (*)(Run&)> faults{[](Run& run) { run.job.pull_request = true; },
                                           [](Run& run) { run.job.pull_request.reset(); },
                                           [](Run& run) { run.partial = true; },
                                           [](Run& run) { run.events_lost = 1; },
                                           [](Run& run) { run.exit_status = 1; },
                                           [](Run& run) { run.verdict = Verdict::no_tests; },
                                           [](Run& run) { run.verdict = Verdict::died; },
                                           [](Run& run) { run.live = true; },
                                           [](Run& run) { run.shards = {{.job = {.shard = "1/2"}}}; }};
  for (const auto add_fault : faults) {
    Run run = good;
    add_fault(run);
    CHECK_FALSE(can_be_baseline(run));
  }
}

TEST_CASE("a job is the same in each of its shards and branches") {
  const auto scope_of = [](const Job& job) { return baseline_scope(job, "main"); };
  CHECK(scope_of({.name = "test 2/4", .shard = "2/4"}) == scope_of({.name = "test"}));
  CHECK(scope_of({.name = "python 3"}) != scope_of({.name = "python"}));
  CHECK(scope_of({.system = "jenkins", .name = "shop/PR-12", .branch = "cart"}) ==
        scope_of({.system = "jenkins", .name = "shop/a%2Fb", .branch = "a/b"}));
  CHECK(scope_of({.system = "jenkins", .name = "shop/unit", .branch = "main"}) != scope_of({.name = "shop"}));
}

}  // namespace leakwatch
