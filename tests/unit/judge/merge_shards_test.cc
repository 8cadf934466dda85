#include "judge/shards/merge_shards.h"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "judge/findings/containers.h"
#include "judge/findings/gate.h"
#include "judge/findings/judge.h"
#include "judge/findings/origins.h"

namespace leakwatch {
namespace {

// A shard whose tests run in one process, and that is judged as a real one is.
class MadeUpShard {
 public:
  explicit MadeUpShard(const std::string& id, const std::string& directory = "/ci") {
    facts_.hosts = 1;
    facts_.report.run = {
        .id = id, .peak_bytes = 100, .directory = directory, .started_at = 1000, .seconds = 10};
    facts_.report.timeline = {{10, 100, 1}};
  }

  MadeUpShard& runs(const std::string& test, Bytes kept_bytes = 0) {
    facts_.report.tests.push_back({.name = test, .finished = true, .pid = 7, .kept_bytes = kept_bytes});
    ++facts_.report.run.test_count;
    return *this;
  }

  MadeUpShard& leaves(const std::string& path, const std::string& function = "connect") {
    const Stack stack{"python", {{function, facts_.report.run.directory + "/shop.py", 3}}};
    facts_.leftovers.push_back(
        {.blame = last_test(), .type = "file", .target = path, .origin = origin_from(stack)});
    return *this;
  }

  MadeUpShard& keeps(const std::string& test, Bytes bytes, bool in_live_heap) {
    runs(test, bytes);
    facts_.kept.push_back({.blame = last_test(), .bytes = bytes, .in_live_heap = in_live_heap});
    return *this;
  }

  Leftover& leftover() { return facts_.leftovers.back(); }
  Run& run() { return facts_.report.run; }

  Report judged(const RunSettings& settings = {}) const {
    Report report = judge_run(facts_, settings);
    attach_stacks(report, {});
    return report;
  }

 private:
  Attribution last_test() const { return {.tests = {static_cast<int>(facts_.report.tests.size()) - 1}}; }

  Facts facts_;
};

template <typename Script>
Report merged_from(int count, Script script, const RunSettings& settings = {}) {
  std::vector<Report> reports;
  for (int n = 0; n < count; ++n) {
    MadeUpShard shard(fmt::format("s{}", n), fmt::format("/host-{}/ci", static_cast<char>('a' + n)));
    script(shard, n);
    reports.push_back(shard.judged(settings));
  }
  return merge_shards(reports).value();
}

std::string numbered(std::string_view test, int n) { return fmt::format("t.py::{}[{}]", test, n); }

using Severities = std::vector<Severity>;

Severities severities_in(const Report& report) {
  Severities severities;
  for (const Finding& finding : report.findings) severities.push_back(finding.severity);
  return severities;
}

void leaks_twice(MadeUpShard& shard, int n) {
  const std::string path = shard.run().directory + "/data/a.db";
  shard.runs(numbered("test_a", n)).leaves(path).runs(numbered("test_b", n)).leaves(path);
}

}  // namespace

TEST_CASE("a pattern that is rare in each shard is one leak, wherever the checkouts are") {
  const Report merged = merged_from(3, leaks_twice);
  REQUIRE(severities_in(merged) == Severities{Severity::leak});
  const Finding& leak = merged.findings.front();
  CHECK(std::tuple(leak.count, leak.tests.size(), leak.causes.size(), leak.stacks.size()) ==
        std::tuple(6, 6U, 1U, 1U));
  CHECK(leak.stacks.front().count == 6);
  CHECK(merged.run.verdict == Verdict::leaks);
  CHECK(merged.run.finding_count == 1);
}

TEST_CASE("shards are judged by their own thresholds and allowances") {
  CHECK(merged_from(3, leaks_twice, {.thresholds = {.tests = 7}}).run.verdict == Verdict::clean);
  const Report allowed = merged_from(3, leaks_twice, {.allow = {{.what = "a.db", .reason = "known"}}});
  CHECK(severities_in(allowed) == Severities{Severity::note});
}

TEST_CASE("what each shard opens once is no leak, unless the tests open it themselves") {
  const auto opened_by = [](const auto& function_of) {
    return severities_in(merged_from(4, [&](MadeUpShard& shard, int n) {
      const std::string test = fmt::format("test_{}", static_cast<char>('a' + n));
      shard.runs("t.py::" + test).leaves("/var/log/app.log", function_of(test)).runs(numbered("test_z", n));
    }));
  };
  CHECK(opened_by([](const std::string&) { return "get_logger"; }) == Severities{Severity::note});
  CHECK(opened_by([](const std::string& test) { return test; }) == Severities{Severity::leak});
  const auto every_case = [](MadeUpShard& shard, int n) {
    shard.runs(numbered("test_a", n)).leaves("/a.db");
  };
  CHECK(severities_in(merged_from(3, every_case)) == Severities{Severity::suspect});
  const auto same_test = [](MadeUpShard& shard, int) {
    shard.runs("t.py::test_a").leaves("/a.db", "test_a");
  };
  CHECK(severities_in(merged_from(3, same_test)) == Severities{Severity::note});
}

TEST_CASE("more shards do not make a harmless leftover graver") {
  for (const bool is_pool : {false, true}) {
    const Report merged = merged_from(3, [&](MadeUpShard& shard, int n) {
      for (const char* test : {"test_a", "test_b"}) {
        shard.runs(numbered(test, n)).leaves("/a.db");
        shard.leftover().in_shared_pool = is_pool;
        shard.leftover().fate = is_pool ? Fate::held : Fate::dropped;
      }
    });
    CHECK(severities_in(merged) == Severities{Severity::note});
  }
}

TEST_CASE("one-offs of several shards may share a folder, or a test function") {
  const auto subject_of = [](const char* first, const char* second, const char* other_test) {
    const Report merged = merged_from(2, [&](MadeUpShard& shard, int n) {
      const char letter = static_cast<char>('a' + n);
      shard.runs(numbered("test_a", n)).leaves(fmt::format(fmt::runtime(first), letter));
      shard.runs(numbered(other_test, n + 5)).leaves(fmt::format(fmt::runtime(second), letter));
    });
    return merged.run.verdict == Verdict::leaks ? merged.findings.front().subject : "";
  };
  CHECK(subject_of("/data/x{}.csv", "/data/y{}.csv", "test_b") == "file /data/*.csv");
  CHECK(subject_of("/x{}/f", "/y{}/f", "test_a") == "file of t.py::test_a");
  CHECK(subject_of("/x{}/f", "/y{}/f", "test_b").empty());
}

TEST_CASE("a one-off is not blamed for a leak that another shard saw beside it") {
  const Report merged = merged_from(3, [](MadeUpShard& shard, int n) {
    if (n == 0) shard.runs("t.py::test_both").leaves("/a/leak.db").leaves("/b/once.txt", "load");
    if (n == 1) shard.runs("t.py::test_innocent").leaves("/b/once.txt", "load");
    for (int i = 0; i < (n == 2 ? 3 : 0); ++i) shard.runs(numbered("test_leaks", i)).leaves("/a/leak.db");
  });
  REQUIRE(severities_in(merged) == Severities{Severity::leak, Severity::note});
  CHECK(merged.findings[0].count == 4);
  CHECK(std::ranges::count(merged.findings[0].tests, "t.py::test_innocent") == 0);
  CHECK(merged.findings[1].stacks.front().frames.front().function == "load");
}

TEST_CASE("memory that is too little in each shard is judged over all") {
  const auto verdict_with = [](Bytes first, Bytes second, bool in_live_heap) {
    return merged_from(3,
                       [&](MadeUpShard& shard, int n) {
                         shard.keeps(numbered("test_a", n), first, in_live_heap)
                             .keeps(numbered("test_a", n + 5), second, in_live_heap);
                       })
        .run.verdict;
  };
  CHECK(verdict_with(3 * kMiB, 3 * kMiB, true) == Verdict::leaks);
  CHECK(verdict_with(20 * kMiB, 20 * kMiB, false) == Verdict::suspect);
  CHECK(verdict_with(3 * kMiB, 3 * kMiB, false) == Verdict::clean);
  CHECK(verdict_with(60 * kMiB, 0, true) == Verdict::clean);
  CHECK(verdict_with(60 * kMiB, 2 * kMiB, true) == Verdict::clean);
}

TEST_CASE("containers that a reaper takes are suspect if they pile up, and not if each shard has one") {
  const auto with_containers = [](int count, std::string_view evidence) {
    std::vector<Report> reports;
    for (int n = 0; n < 3; ++n) {
      MadeUpShard shard(std::to_string(n));
      Finding left{.kind = FindingKind::containers,
                   .count = count,
                   .subject = "container of redis",
                   .evidence = std::string(evidence)};
      for (int i = 0; i < count; ++i) shard.runs(left.tests.emplace_back(numbered("test_a", 10 * n + i)));
      reports.emplace_back(shard.judged()).findings = {left};
    }
    return severities_in(merge_shards(reports).value());
  };
  CHECK(with_containers(2, "reaped") == Severities{Severity::suspect});
  CHECK(with_containers(1, "reaped") == Severities{Severity::note});
  CHECK(with_containers(2, kKeptForReuse) == Severities{Severity::note});
}

TEST_CASE("a budget is idle only if no shard has its tests, and its excess is the worst shard's") {
  const RunSettings settings{
      .budgets = {{.test = "*test_a*", .kept_bytes = 10}, {.test = "*nope*", .kept_bytes = 10}}};
  const Report merged = merged_from(
      3, [](MadeUpShard& shard, int n) { shard.runs(numbered(n ? "test_a" : "test_b", n), Bytes{100} * n); },
      settings);
  REQUIRE(severities_in(merged) == Severities{Severity::leak, Severity::note});
  CHECK(merged.findings[0].bytes == 200);
  CHECK(merged.findings[1].what == "the budget for *nope* matches no test");
}

TEST_CASE("shards lie end to end, and each counts once") {
  const Report a = MadeUpShard("a").runs("one").judged();
  const Report b = MadeUpShard("b").runs("two").runs("three").judged();
  const Report c = MadeUpShard("c").runs("four").judged();
  const Report ab = merge_shards({b, a, b}).value();
  const Run all = merge_shards({c, ab, a}, 3).value().run;
  CHECK(std::tuple(all.id, all.seconds, all.peak_bytes, all.test_count, all.partial) ==
        std::tuple("a+b+c", 30.0, 100, 4, false));
  CHECK(std::pair(all.shards.at(2).start_seconds, all.shards.at(2).first_test) ==
        std::pair(20.0, std::int64_t{3}));
  CHECK(ab.tests.at(1).start_seconds == 10);
  CHECK_FALSE(merge_shards({ab, merge_shards({b, c}).value()}).has_value());
}

TEST_CASE("a retry replaces its shard, and a shard that is missing or never began fails the gate") {
  MadeUpShard first("first");
  first.runs("one").run().job = {.name = "unit 1/2", .shard = "1/2"};
  MadeUpShard retry = first;
  retry.run().id = "retry";
  retry.run().started_at += 60;
  const Gate gate{.fail_on = Severity::leak};
  const Report half = merge_shards({first.judged(), retry.judged()}, 2).value();
  CHECK(std::tuple(half.run.id, half.run.job.name, half.run.missing_shards) ==
        std::tuple("retry", "unit", 1));
  CHECK(apply_gate(gate, half, 0).status == kStatusCannotWatch);

  MadeUpShard empty("empty");
  CHECK(apply_gate(gate, merge_shards({half, empty.judged()}).value(), 0).status == 0);
  empty.run().exit_status = 2;
  CHECK(apply_gate(gate, merge_shards({half, empty.judged()}).value(), 0).status == kStatusCannotWatch);
}

}  // namespace leakwatch
