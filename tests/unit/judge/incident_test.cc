#include <doctest/doctest.h>

#include <algorithm>

#include "judge/incident/open_incident.h"
#include "judge/incident/privacy.h"
#include "judge/incident/timeline_buffer.h"

namespace leakwatch {
namespace {

Holding test_holding(const char* name, Bytes mib, Bytes grown_mib) {
  return {name, {.run = "r1", .test = name, .bytes = mib * kMiB}, grown_mib * kMiB};
}

Holding process_holding(const char* command, Bytes mib, Bytes grown_mib) {
  return {command, {.command = command, .bytes = mib * kMiB}, grown_mib * kMiB};
}

std::vector<std::string> culprit_names(const OpenIncident& open) {
  std::vector<std::string> all;
  for (const Party& party : open.incident().culprits) all.push_back(party.test.value_or(party.command));
  return all;
}

TEST_CASE("incident: old keepers and overlapping tests are culprits; a large steady process is not") {
  OpenIncident open({}, 100s, 10s);
  open.weigh(100s, {process_holding("model-server", 9000, 0), test_holding("finished_long_ago", 3000, 0),
                    test_holding("a", 900, 900), test_holding("b", 800, 800), test_holding("tidy", 20, 20),
                    process_holding("dockerd", 2000, 500)});
  CHECK(culprit_names(open) == std::vector<std::string>{"finished_long_ago", "a", "b", "dockerd"});
}

TEST_CASE("incident: a culprit keeps its worst figure and its handles after it is killed") {
  OpenIncident open({}, 0s, 10s);
  open.weigh(1s, {test_holding("leaker", 700, 700)});
  open.note_handles("leaker", {{"socket", 3}});
  open.weigh(2s, {test_holding("leaker", 900, 900)});
  open.weigh(3s, {test_holding("leaker", 5, 5), test_holding("next", 30, 30)});
  REQUIRE(culprit_names(open) == std::vector<std::string>{"leaker"});
  CHECK(open.incident().culprits[0].bytes == 900 * kMiB);
  CHECK(open.incident().culprits[0].handles.size() == 1);
}

TEST_CASE("incident: several kills are one incident, of the worst kind, with the first trigger") {
  OpenIncident open({}, 0s, 10s);
  open.note_kill(1s, {.pid = 5}, Party{.pid = 1});
  open.note_kill(2s, {.pid = 5}, std::nullopt);
  open.note_kill(50s, {.pid = 6}, Party{.pid = 2});
  open.note_guard(51s, test_holding("stalled", 0, 0), std::nullopt);
  CHECK(open.incident().kind == IncidentKind::oom_kill);
  CHECK(open.incident().victims.size() == 2);
  CHECK(open.incident().trigger->pid == 1);
  CHECK(open.blames_run("r1"));
  CHECK(!open.is_over(100s, false));
  CHECK(!open.is_over(200s, true));
  CHECK(open.is_over(200s, false));
}

TEST_CASE("shares add up to what is used, whether too little or too much is claimed") {
  for (const Bytes used : {1000, 500, 0}) {
    std::vector<HeldShare> shares{{{}, 400}, {{}, -3}, {{}, 300}};
    balance_shares(shares, used);
    Bytes sum = 0;
    for (const HeldShare& share : shares) sum += share.bytes;
    CHECK(sum == used);
    CHECK(shares[0].bytes == std::min<Bytes>(400, used));
  }
}

TEST_CASE("buffer: a point a second, and ten a second around an event") {
  TimelineBuffer buffer;
  HistoryMerger merger;
  for (int tick = 0; tick < 3000; ++tick) {
    buffer.add(HostFrame{{.time = tick / 10.0}, {{{.label = tick < 5 ? "early" : "rest"}, tick}}});
    if (tick == 1000) buffer.mark_event(100);
    if (tick % 70 == 69) merger.add(buffer.take(), 5000, 0, 1e9);
  }
  const HostHistory whole = std::move(merger).finish();
  const auto points_in = [&](double from, double to) {
    return std::ranges::count_if(
        whole.timeline, [&](const HostPoint& p) { return p.time >= 5000 + from && p.time < 5000 + to; });
  };
  CHECK(points_in(0, 45) == 50);
  CHECK(points_in(75, 155) == 800);
  CHECK(points_in(180, 270) == 100);
  CHECK(std::ranges::is_sorted(whole.timeline, {}, &HostPoint::time));
  CHECK(whole.holders.at(whole.timeline.back().shares.at(0).holder).label == "rest");
  CHECK(whole.holders.size() == 2);
}

TEST_CASE("buffer: a flood of quick tests does not push out the ones that matter") {
  TimelineBuffer buffer;
  buffer.add(TestSpan{.name = "large", .finished = true, .peak_bytes = kGiB});
  buffer.add(TestSpan{.name = "running"});
  for (int i = 0; i < 5000; ++i)
    buffer.add(TestSpan{.name = "quick", .time = i * 0.01, .seconds = 0.01, .finished = true});
  const auto tests = buffer.take().tests;
  CHECK(tests.size() == 256);
  CHECK(std::ranges::count(tests, "quick", &TestSpan::name) == 254);
}

TEST_CASE("splice: a test is listed once, as it was last seen") {
  HistoryMerger merger;
  merger.add({.tests = {{.name = "a", .time = 1, .seconds = 2}, {.name = "old", .time = -9, .seconds = 1}}},
             10, 5, 99);
  merger.add({.tests = {{.name = "a", .time = 1, .seconds = 7, .finished = true}}}, 10, 5, 99);
  const auto tests = std::move(merger).finish().tests;
  REQUIRE(tests.size() == 1);
  CHECK(tests[0].time == 11);
  CHECK(tests[0].finished);
}

TEST_CASE("splice: a long timeline is thinned, but keeps its peak") {
  HistoryMerger merger;
  for (int i = 0; i < 45'000; ++i)
    merger.add(HostPoint{.time = i * 0.1, .available_bytes = i == 777 ? 1 : 100 + i % 7});
  const auto timeline = std::move(merger).finish().timeline;
  CHECK(timeline.size() <= HistoryMerger::kMaxPoints);
  CHECK(std::ranges::min(timeline, {}, &HostPoint::available_bytes).available_bytes == 1);
}

IncidentRecord record_of_two_users() {
  const Party mine{.run = "mine", .test = "my_test", .uid = 1000};
  const Party theirs{.run = "theirs",
                     .test = "secret",
                     .pid = 9,
                     .command = "secret",
                     .bytes = 70,
                     .handles = {{"secret", 1}},
                     .uid = 1001};
  return {.incident = {.scope = kHostScope,
                       .culprits = {theirs},
                       .victims = {mine},
                       .trigger = theirs,
                       .alerts = {{.run = "theirs",
                                   .test = "secret",
                                   .message = "full: secret",
                                   .headline = "full",
                                   .uid = 1001}},
                       .stacks = {{}}},
          .holders = {{.kind = HolderKind::run, .label = "secret", .run = "theirs", .uid = 1001},
                      {.kind = HolderKind::run, .label = "pytest", .run = "mine", .uid = 1000},
                      {.kind = HolderKind::process, .label = "secret", .pid = 3, .uid = 0}},
          .timeline = {{.shares = {{0, 70}, {1, 20}, {2, 10}}}},
          .tests = {{.run = "theirs", .name = "secret"}, {.run = "mine", .name = "my_test"}}};
}

std::optional<IncidentRecord> record_for(const IncidentRecord& record, unsigned uid) {
  const auto incident = as_seen_by(record.incident, viewer_for(uid, 0));
  if (!incident) return std::nullopt;
  const HostHistory seen =
      as_seen_by(HostHistory{record.holders, record.timeline, record.tests}, viewer_for(uid, 0));
  return IncidentRecord{*incident, seen.holders, seen.timeline, seen.tests};
}

TEST_CASE("privacy: a user sees their own part, and only the size of the rest") {
  const IncidentRecord seen = record_for(record_of_two_users(), 1000).value();
  const Party& culprit = seen.incident.culprits.at(0);
  CHECK(
      (!culprit.run && !culprit.test && culprit.handles.empty() && culprit.pid == 0 && culprit.bytes == 70));
  CHECK(seen.incident.trigger->command == "another user's process");
  CHECK(seen.incident.victims.at(0).test == "my_test");
  CHECK(seen.incident.alerts.at(0).message == "full");
  CHECK(!seen.incident.alerts.at(0).test);
  CHECK(seen.incident.stacks.empty());
  REQUIRE(seen.holders.size() == 2);
  CHECK(seen.holders[0].label == "other users");
  CHECK(seen.timeline.at(0).shares.at(0).bytes == 80);
  CHECK(seen.tests.size() == 1);

  CHECK(record_for(record_of_two_users(), 1001)->incident.stacks.size() == 1);
  CHECK(record_for(record_of_two_users(), 0)->tests.size() == 2);
}

TEST_CASE("privacy: another user's cgroup is not shown at all") {
  IncidentRecord record = record_of_two_users();
  CHECK(record_for(record, 1002));
  record.incident.scope = "/secret";
  CHECK(!record_for(record, 1002));
  CHECK(record_for(record, 1000));
}

}  // namespace
}  // namespace leakwatch
