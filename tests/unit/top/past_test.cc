#include "top/past.h"

#include <doctest/doctest.h>

#include "fixtures.h"

namespace leakwatch {
namespace {

constexpr double kBegan = 1789999000;

// A run grows 10 MiB a second for a minute, in two tests, and is then killed.
IncidentRecord minute_of_growth() {
  IncidentRecord record{
      {.id = "f00d", .kind = IncidentKind::oom_kill, .started_at = kBegan + 40, .total_bytes = kGiB}};
  record.incident.alerts = {{.time = kBegan + 45, .message = "it will swap"}};
  record.holders = {{.kind = HolderKind::run, .label = "pytest", .run = "cccc"}, {.label = "the rest"}};
  for (int second = 0; second <= 70; ++second) {
    const Bytes held = second <= 60 ? second * 10 * kMiB : 0;
    record.timeline.push_back({kBegan + second, 900 * kMiB - held, 0, {}, {{0, held}, {1, 124 * kMiB}}});
  }
  record.tests = {{"cccc", "test_first", 7, kBegan, 30, true, 300 * kMiB, 300 * kMiB},
                  {"cccc", "test_second", 7, kBegan + 30.5, 30, false, 300 * kMiB}};
  return record;
}

}  // namespace

TEST_CASE("an incident opens at its worst moment, and keys step from there") {
  TopState state = state_showing(busy_host());
  take_incident(state, minute_of_growth());
  const LiveSnapshot worst = state.shown().snapshot.value();
  CHECK(worst.runs.at(0).bytes == 600 * kMiB);
  CHECK(worst.runs.at(0).bytes_per_second == 10 * kMiB);
  CHECK(worst.runs.at(0).bytes + worst.outside.bytes == worst.total.bytes);
  CHECK(comes_before(screen_of(state), "it will swap", "test_second"));

  for (int i = 0; i < 40; ++i) CHECK_FALSE(type(state, SpecialKey::left));
  CHECK(contains(screen_of(state), "test_first"));
  CHECK_FALSE(contains(screen_of(state), "test_second"));
  CHECK_FALSE(contains(screen_of(state), "it will swap"));
  CHECK(type(state, "[").value().kind == BackgroundTask::Kind::load_past);
  type(state, "l");
  CHECK(contains(screen_of(state), "test_reconnect"));
}

TEST_CASE("the worst moment is the culprit's, though the host filled further after it") {
  IncidentRecord record = minute_of_growth();
  record.incident.culprits = {{.run = "cccc"}};
  record.timeline.back().available_bytes = 0;
  TopState state;
  take_incident(state, record);
  CHECK(state.past->time == kBegan + 60);
}

TEST_CASE("a run in the past can be opened, and not stopped") {
  TopState state = state_showing(busy_host());
  take_incident(state, minute_of_growth());
  CHECK_FALSE(type(state, "xy"));
  type(state, SpecialKey::enter);
  CHECK(comes_before(screen_of(state), "KEPT", "test_first"));
}

TEST_CASE("a gap in the history is not filled with older figures") {
  const IncidentRecord record = minute_of_growth();
  const HostHistory recording{record.holders, record.timeline, record.tests};
  CHECK_FALSE(snapshot_at(recording, kBegan - 1, {}));
  CHECK_FALSE(snapshot_at(recording, kBegan + 600, {}));
  CHECK(snapshot_at(recording, kBegan + 5, {}).value().host.total_bytes == kGiB);
}

}  // namespace leakwatch
