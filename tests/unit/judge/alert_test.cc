#include <doctest/doctest.h>

#include "judge/pressure/episode.h"
#include "judge/pressure/wording.h"

namespace leakwatch {
namespace {

TEST_CASE("episode: it opens, escalates once, and resolves after a calm") {
  Episode episode;
  CHECK(episode.update(0s, std::nullopt, true) == EpisodeChange::none);
  CHECK(episode.update(1s, AlertLevel::warning, false) == EpisodeChange::opened);
  CHECK(episode.update(2s, AlertLevel::critical, false) == EpisodeChange::escalated);
  CHECK(episode.update(3s, AlertLevel::warning, false) == EpisodeChange::none);
  CHECK(episode.update(4s, AlertLevel::critical, false) == EpisodeChange::none);
  CHECK(episode.update(20s, std::nullopt, true) == EpisodeChange::none);
  CHECK(episode.update(60s, std::nullopt, false) == EpisodeChange::none);  // a pause, with memory still full
  CHECK(episode.update(61s, std::nullopt, true) == EpisodeChange::resolved);
  CHECK(!episode.level());
}

TEST_CASE("episode: trouble that keeps coming back stops flapping") {
  Episode episode;
  int opened = 0;
  for (int second = 0; second < 3600; ++second) {
    const auto level = second % 100 == 0 ? std::optional(AlertLevel::warning) : std::nullopt;
    opened += episode.update(second * 1s, level, true) == EpisodeChange::opened;
  }
  CHECK(opened == 3);
}

struct Grower {
  Party party;
  Bytes bytes_per_second = 0;
  int from_second = 0;
  int until_second = 20;
};

Grower growing_test(const char* name, Bytes mib_per_second, const char* run = "r1") {
  return {{.run = run, .test = name}, mib_per_second * kMiB};
}

// The blame after twenty seconds in which the scope grew by `mib_per_second`.
Blame blame_among(const std::vector<Grower>& growers, double mib_per_second,
                  Trouble trouble = Trouble::swap_ahead) {
  GrowthLedger ledger;
  for (int second = 0; second <= 20; ++second) {
    std::vector<Holding> holdings;
    for (const auto& [party, rate, from, until] : growers) {
      holdings.push_back({party.test.value_or(party.command), party});
      holdings.back().party.bytes += (std::clamp(second, from, until) - from) * rate;
    }
    ledger.observe(second * 1s, std::move(holdings));
  }
  return assign_blame(ledger.over(15s), {.trouble = trouble,
                                         .capacity_bytes = 54 * kGiB,
                                         .bytes_per_second = mib_per_second * kMiB,
                                         .window_seconds = 15,
                                         .seconds_left = 40});
}

const Grower kIdleGiant{{.pid = 7, .command = "model-server", .bytes = 20 * kGiB}};

TEST_CASE("blame: growth counts, not size") {
  const Blame blame =
      blame_among({kIdleGiant, growing_test("test_tidy", 2), growing_test("test_reconnect", 78)}, 80);
  CHECK(blame.run == "r1");
  const Forecast forecast{.seconds_left = 41};
  CHECK(alert_message(alert_headline("ci-7", forecast), describe_blame(blame), {.url = "https://ci/1"}) ==
        "ci-7 will swap in about 40 s: test_reconnect is growing 78 MiB/s, now 1.52 GiB; https://ci/1");
}

TEST_CASE("blame: several tests together, of no one run") {
  const Blame blame = blame_among(
      {growing_test("a", 30, "r1"), growing_test("b", 28, "r2"), growing_test("c", 22, "r3")}, 80);
  CHECK(describe_blame(blame) == "a, b and c together are growing 80 MiB/s, now 1.56 GiB");
  CHECK(!blame.run);
}

TEST_CASE("blame: a process that is no test leaves the tests out of it") {
  const Blame blame =
      blame_among({{{.pid = 9, .command = "dockerd"}, 50 * kMiB}, growing_test("test_tidy", 3)}, 53);
  CHECK(describe_blame(blame) == "dockerd (pid 9, not a test) is growing 50 MiB/s, now 1000 MiB");
  CHECK(!blame.run);
}

TEST_CASE("blame: who took much a moment ago and has stopped is not behind a projection") {
  const Grower leak{{.run = "r1", .test = "test_reconnect"}, 25 * kMiB, 11};
  for (const Party& bystander :
       {Party{.pid = 7, .command = "model-server"}, Party{.run = "r2", .test = "load"}}) {
    const Blame blame = blame_among({{bystander, 350 * kMiB, 6, 7}, leak}, 47);
    CHECK(describe_blame(blame) == "test_reconnect is growing 15 MiB/s, now 225 MiB");
    CHECK(blame.run == "r1");
  }
}

TEST_CASE("blame: a finished test shares it while its run goes on growing") {
  const Blame blame = blame_among(
      {{{.run = "r1", .test = "a"}, 30 * kMiB, 5, 13}, {{.run = "r1", .test = "b"}, 30 * kMiB, 13}}, 30);
  CHECK(describe_blame(blame) == "a and b together are growing 30 MiB/s, now 450 MiB");
}

TEST_CASE("blame: a small grower does not answer for growth that no process holds") {
  const Blame blame = blame_among({kIdleGiant, growing_test("test_tidy", 2)}, 80);
  CHECK(blame.suspects.empty());
  CHECK(!blame.run);
}

TEST_CASE("blame: when nothing grows in a thrashing scope, the largest holder is named as such") {
  CHECK(describe_blame(blame_among({kIdleGiant}, 0, Trouble::thrashing)) ==
        "model-server (pid 7, not a test) holds 20.0 GiB");
}

TEST_CASE("wording: each trouble has its headline") {
  const std::string job = describe_scope("ci-7", "/ci/job");
  CHECK(alert_headline(job, {.trouble = Trouble::oom_ahead, .seconds_left = 3.2}) ==
        "cgroup /ci/job on ci-7 will run out of memory in about 3 s");
  CHECK(alert_headline("ci-7", {.trouble = Trouble::swapping}) == "ci-7 is swapping");
  CHECK(alert_headline("ci-7", {.headroom_bytes = 200 * kMiB}) == "ci-7 has only 200 MiB left");
  CHECK(alert_headline("ci-7", {.seconds_left = 0.2}) == "ci-7 will swap any moment now");
}

}  // namespace
}  // namespace leakwatch
