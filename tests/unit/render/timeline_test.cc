#include "render/timeline.h"

#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <random>

namespace leakwatch {

TEST_CASE("no two tests on a lane overlap, and a lane belongs to one run") {
  CHECK(rc::check([](const std::vector<std::array<std::uint8_t, 4>>& spans) {
    std::vector<Bar> bars;
    bars.reserve(spans.size());
    for (const auto& [group, pid, start, length] : spans) {
      bars.push_back(
          {.group = group % 2, .pid = pid % 5, .start_micros = start, .end_micros = start + length});
    }
    const std::vector<Lane> lanes = assign_lanes(bars);
    for (const Bar& a : bars) {
      RC_ASSERT(lanes.at(a.lane).group == a.group);
      RC_ASSERT(lanes.at(a.lane).pid.value_or(a.pid) == a.pid);
      for (const Bar& b : bars) {
        if (&a != &b && a.lane == b.lane)
          RC_ASSERT(a.end_micros <= b.start_micros || b.end_micros <= a.start_micros);
      }
    }
  }));
}

TEST_CASE("a worker keeps its lane, and processes that take turns share one") {
  std::vector<Bar> bars;
  for (int i = 0; i < 1000; ++i) {
    bars.push_back({.pid = 1, .start_micros = i * 10, .end_micros = i * 10 + 2});
    bars.push_back({.pid = 100 + i, .start_micros = i * 10 + 3, .end_micros = i * 10 + 5});
  }
  const std::vector<Lane> lanes = assign_lanes(bars);
  REQUIRE(lanes.size() == 2);
  CHECK(lanes[0].pid == 1);
  CHECK_FALSE(lanes[1].pid);
}

TEST_CASE("a culprit's run has a band however small it is, and a renamed process has one band") {
  IncidentRecord record;
  record.incident.culprits = {{.run = "r"}};
  record.holders = {{HolderKind::run, "/usr/bin/pytest -q", "r"}, {HolderKind::process, "java", {}, 1}};
  record.timeline = {{.time = 0, .shares = {{0, kMiB}, {1, 2 * kGiB}}}, {.time = 1, .shares = {{0, kMiB}}}};
  for (int pid = 1; pid < 10; ++pid) {
    record.timeline[1].shares.push_back(
        {static_cast<int>(record.holders.size()), pid == 1 ? 2 * kGiB : kGiB});
    record.holders.push_back({HolderKind::process, "java -jar " + std::to_string(pid), {}, pid});
  }
  const std::vector<Series> bands = timeline_of(record).charts.at(0).series;
  REQUIRE(bands.size() == 7);
  CHECK(bands[6].label == "run: pytest -q");
  CHECK(bands[5].values == std::vector{2 * kGiB, 2 * kGiB});
  CHECK(bands[0].values == std::vector<Bytes>{0, 4 * kGiB});
}

TEST_CASE("thinning keeps a spike of one point, in any series and in the total") {
  CHECK(rc::check([](std::uint32_t seed) {
    constexpr std::size_t kCount = 5000;
    std::mt19937 random(seed);
    Timeline timeline{.charts = {{.series = {{}, {}}}}};
    auto& lower = timeline.charts[0].series[0].values;
    auto& upper = timeline.charts[0].series[1].values;
    for (std::size_t i = 0; i < kCount; ++i) {
      timeline.micros.push_back(i);
      lower.push_back(random() % 100);
      upper.push_back(random() % 100);
    }
    const std::size_t at = random() % (kCount - 2);
    lower[at] = upper[at + 1] = 1000;
    lower[at + 2] = upper[at + 2] = 900;  // the peak of neither, but of their sum

    thin(timeline, 200);
    RC_ASSERT(timeline.micros.size() <= 210U);
    const std::size_t kept = std::ranges::find(timeline.micros, at) - timeline.micros.begin();
    RC_ASSERT(lower.at(kept) == 1000 && upper.at(kept + 1) == 1000 && lower.at(kept + 2) == 900);
  }));
}

}  // namespace leakwatch
