#include "store/black_box.h"

#include <doctest/doctest.h>

#include "model/pressure.h"
#include "store/incidents.h"

namespace leakwatch {
namespace {

constexpr double kBootEpoch = 1'790'000'000;
const Recorder kFirstBoot{"boot-1", "ci-7", "boot-1"};
const Recorder kSecondBoot{"boot-2", "ci-7", "boot-2"};

Database empty_black_box() { return open_store_to_read("/nonexistent").value(); }

void record_point(Database& database, const Recorder& recorder, double time, double epoch = kBootEpoch,
                  const std::vector<StoredIncident>& incidents = {}) {
  REQUIRE(save_black_box(database, recorder, {time, epoch}, {.timeline = {{.time = time}}}, incidents));
}

StoredIncident incident_at(double time, std::optional<double> until = std::nullopt) {
  return {{.id = "abc",
           .scope = kHostScope,
           .started_at = kBootEpoch + time,
           .ended_at = until ? std::optional(kBootEpoch + *until) : std::nullopt},
          kBootEpoch};
}

std::vector<double> times_of_latest(Database& database) {
  const IncidentRecord record = load_incident(database, kAdmin, "").value();
  std::vector<double> times;
  times.reserve(record.timeline.size());
  for (const HostPoint& point : record.timeline) times.push_back(point.time - kBootEpoch);
  return times;
}

TEST_CASE("black box: an incident has the half hour before it, unbent by the clock and safe from pruning") {
  Database database = empty_black_box();
  record_point(database, kFirstBoot, 100);
  record_point(database, kFirstBoot, 3300, kBootEpoch - 9999);
  record_point(database, kFirstBoot, 5010, kBootEpoch + 9999, {incident_at(5000, 5060)});
  record_point(database, kFirstBoot, 6000);
  CHECK(times_of_latest(database) == std::vector<double>{3300, 5010});

  REQUIRE(prune_black_box(database, kFirstBoot, {90'000, kBootEpoch}, {}));
  CHECK(times_of_latest(database) == std::vector<double>{3300, 5010});
  CHECK(database.integer("SELECT count(*) FROM recordings") == 2);

  REQUIRE(prune_black_box(database, kFirstBoot, {90'000, kBootEpoch}, {.max_age_seconds = 3600}));
  CHECK(database.integer("SELECT count(*) FROM recordings") == 0);
}

TEST_CASE("black box: only an unclean end of this host's service is a host_down") {
  const auto downs_after = [](const Recorder& before, bool signs_off, const Recorder& after) {
    Database database = empty_black_box();
    record_point(database, before, 50);
    if (signs_off) REQUIRE(sign_off(database, before));
    REQUIRE(recover_black_box(database, after));
    REQUIRE(recover_black_box(database, after));
    return list_incidents(database, kAdmin)->size();
  };
  CHECK(downs_after(kFirstBoot, false, kSecondBoot) == 1);
  CHECK(downs_after(kFirstBoot, true, kSecondBoot) == 0);
  CHECK(downs_after(kFirstBoot, false, kFirstBoot) == 0);
  CHECK(downs_after(kFirstBoot, false, {"boot-2", "laptop", "boot-2"}) == 0);
  CHECK(downs_after({"boot-1/job", "ci-7", "boot-1"}, false, kSecondBoot) == 0);
}

TEST_CASE("black box: the incident that was open becomes the host_down") {
  Database database = empty_black_box();
  record_point(database, kFirstBoot, 70, kBootEpoch, {incident_at(60)});
  REQUIRE(recover_black_box(database, kSecondBoot));
  record_point(database, kSecondBoot, 65);
  const auto all = list_incidents(database, kAdmin).value();
  REQUIRE(all.size() == 1);
  CHECK(all[0].kind == IncidentKind::host_down);
  CHECK(all[0].ended_at == kBootEpoch + 70);
  CHECK(times_of_latest(database) == std::vector<double>{70});
  CHECK(load_host_history(database, kAdmin, kBootEpoch + 60, kBootEpoch + 68)->timeline.size() == 1);
}

}  // namespace
}  // namespace leakwatch
