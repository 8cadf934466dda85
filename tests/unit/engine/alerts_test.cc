#include <doctest/doctest.h>

#include <cerrno>

#include "engine/live/live_readings.h"
#include "model/text.h"
#include "scene.h"

namespace leakwatch {
namespace {

// 25 MiB a second.
void leak_for(Scene& scene, int pid, Nanos span) {
  scene.pass(span, [&] { scene.grow(pid, 25 * kMiB / 10); });
}

const WatchedRun& start_leaking(Scene& scene, Nanos span) {
  const WatchedRun& run = scene.start_run(100);
  scene.pass(2s);
  scene.mark(100, "begin/reconnect");
  leak_for(scene, 100, span);
  return run;
}

const Incident& only_incident(const Scene& scene) {
  REQUIRE(scene.host.incidents.size() == 1);
  return scene.host.incidents.begin()->second;
}

TEST_CASE("a leak is named before the host swaps, and its incident ends after the recovery") {
  // A view once crashed at its first alert.
  for (const AgentRole role : {AgentRole::service, AgentRole::for_one_client, AgentRole::for_one_view}) {
    Scene scene(role);
    const WatchedRun& run = start_leaking(scene, 36s);
    CHECK(scene.engine.memory.scopes().host().sample.swap_used_bytes == 0);
    const std::vector<Notice>& posted = scene.host.posted;
    REQUIRE(posted.size() == 2);
    CHECK((posted[0].level == AlertLevel::warning && posted[1].level == AlertLevel::critical));
    CHECK(posted[0].id == posted[1].id);
    CHECK(contains(scene.host.told.at(0), "reconnect is growing"));

    const Incident& incident = only_incident(scene);
    CHECK(posted[0].incident == incident.id);
    CHECK(incident.culprits.at(0).test == "reconnect");
    CHECK(incident.culprits.at(0).handles.at(0).count == 3);
    CHECK(incident.stacks.at(0).frames.at(0).function == "grow");
    CHECK(scene.host.signals.empty());

    scene.exit(100);
    scene.finish(run);
    scene.pass(4min);
    CHECK((posted.size() == 3 && posted.back().resolved));
    CHECK(only_incident(scene).ended_at.has_value());
  }
}

TEST_CASE("a test that takes memory and stops raises nothing") {
  Scene scene;
  start_leaking(scene, 2s);
  scene.pass(1min);
  CHECK((scene.host.posted.empty() && scene.host.incidents.empty()));
  CHECK(scene.host.points_saved >= 55);
}

TEST_CASE("alerts can be turned off") {
  Scene scene;
  scene.settings.alerts.enabled = false;
  start_leaking(scene, 36s);
  CHECK(scene.host.posted.empty());
}

TEST_CASE("another user's job and view learn of the shortage, and not of the test") {
  Scene scene;
  scene.start_run(200, {}, Scene::kBob);
  start_leaking(scene, 30s);
  CHECK(contains(scene.host.told.at(0), "another user's processes are behind it"));
  CHECK(contains(scene.host.told.at(1), "reconnect"));

  Engine& engine = scene.engine;
  LiveReadings readings(engine.runs, engine.census, engine.containers, engine.memory.scopes(), engine.alerts,
                        scene.host, scene.host);
  readings.read_when_due(scene.host.time);
  const LiveRequest request{.focus = LiveFocus{engine.runs.find(2)->description().id}};
  const LiveSnapshot bobs = readings.snapshot({Scene::kBob, Role::user}, request);
  CHECK((bobs.runs.size() == 1 && !bobs.detail && bobs.other_users->bytes > 500 * kMiB));
  CHECK(!contains(bobs.alerts.at(0).message, "reconnect"));
  CHECK(readings.snapshot({Scene::kAlice, Role::user}, request).detail.has_value());
  CHECK(readings.snapshot({}, request).runs.empty());
}

TEST_CASE("with the operator's leave, a critical alert stops its culprit and no other run") {
  Scene scene;
  scene.settings.alerts.stop_culprit = true;
  scene.start_run(200, {}, Scene::kBob);
  scene.start_run(100, {.guards = {.dry_run = true}});  // which is no way out
  scene.pass(2s);
  leak_for(scene, 100, 36s);
  CHECK((scene.host.has_sent(100, SIGKILL) && !scene.host.has_sent(200, SIGSTOP)));
  CHECK(only_incident(scene).kind == IncidentKind::guard);
}

TEST_CASE("the kernel's victim is not the culprit") {
  Scene scene;
  scene.host.processes.push_back({.pid = 50, .memory_bytes = 350 * kMiB, .program = "server"});
  scene.pass(1min);
  start_leaking(scene, 24s);
  const MemoryKill kill{*scene.host.find(50), *scene.host.find(100)};
  scene.exit(50);
  SUBCASE("the news comes first") {}
  SUBCASE("a census comes first") { scene.engine.memory.observe_everyone(scene.host.time += 200ms); }
  scene.engine.runs.publish({.time = scene.host.time, .what = kill});
  scene.pass(2s);

  const Incident& incident = only_incident(scene);
  CHECK(incident.kind == IncidentKind::oom_kill);
  CHECK((incident.culprits.size() == 1 && incident.culprits[0].test == "reconnect"));
  CHECK((incident.victims.at(0).command == "server --port 1" && incident.victims[0].killed_by == "kernel"));
  CHECK(incident.trigger->pid == 100);
}

TEST_CASE("a cgroup's trouble is its own, and a victim stays the culprit after its memory has gone") {
  Scene scene;
  scene.limited_run = 1;
  const WatchedRun& run = start_leaking(scene, 11900ms);
  CHECK(scene.host.posted.at(0).scope == "/job");
  scene.send(100, MemoryKill{*scene.host.find(100), *scene.host.find(100)});
  scene.exit(100, {EndingKind::oom_killed, std::nullopt, SIGKILL});
  CHECK(scene.finish(run).run.verdict == Verdict::died);
  scene.limited_run = 0;
  scene.pass(2s);

  const Incident& incident = only_incident(scene);
  CHECK((incident.kind == IncidentKind::oom_kill && incident.limit_bytes == 300 * kMiB));
  CHECK((incident.culprits.at(0).test == "reconnect" && incident.victims.at(0).test == "reconnect"));
}

TEST_CASE("the timeline reaches what a victim held, and the trouble is over long before its record") {
  Scene scene;
  start_leaking(scene, 32s);
  CHECK_FALSE(only_incident(scene).over_at());
  scene.grow(100, 80 * kMiB);  // since the last sample
  scene.send(100, MemoryKill{*scene.host.find(100), *scene.host.find(100)});
  scene.exit(100, {EndingKind::oom_killed, std::nullopt, SIGKILL});
  scene.pass(5s);

  const Incident& incident = only_incident(scene);
  const Party& victim = incident.victims.at(0);
  CHECK((victim.bytes > 800 * kMiB && scene.host.largest_share_saved == victim.bytes));
  REQUIRE((incident.calm_at && !incident.ended_at));
  CHECK((incident.calm_at > victim.killed_at && *incident.calm_at < victim.killed_at.value_or(0) + 2));
}

TEST_CASE("a kill in a cgroup of no run blames no test") {
  Scene scene;
  start_leaking(scene, 1s);
  scene.host.cgroups_at_kill = {{"/service", MemorySample{.capacity_bytes = 60 * kMiB}}};
  const CensusRow server{.pid = 50, .memory_bytes = 60 * kMiB, .program = "server"};
  scene.engine.runs.publish({.time = scene.host.time, .what = MemoryKill{server, server}});
  scene.pass(2s);
  const Incident& incident = only_incident(scene);
  CHECK((incident.scope == "/service" && incident.culprits.size() == 1 && !incident.culprits[0].run));
}

TEST_CASE("an incident outlasts a failing disk, and the agent's stop") {
  Scene scene;
  scene.host.disk = fail("the disk is full");
  start_leaking(scene, 30s);
  CHECK(scene.host.incidents.empty());
  scene.host.disk = {};
  scene.engine.runs.publish({.time = scene.host.time, .what = MemoryKill{{.pid = 50}, {.pid = 100}}});
  scene.everyone.on_stop();
  CHECK((only_incident(scene).kind == IncidentKind::oom_kill && only_incident(scene).ended_at));
  CHECK(scene.host.posted.back().resolved);
}

TEST_CASE("what a finished run left in tmpfs can be the culprit") {
  Scene scene;
  scene.pass(2s);
  scene.host.processes.push_back({.pid = 50});
  Party files{.run = "old", .test = "dumps", .program = "shared memory", .uid = Scene::kAlice};
  scene.pass(30s, [&] {
    files.bytes += 25 * kMiB / 10;
    // The fake host's memory is that of its processes, and one in a run is not looked at as an outsider.
    *scene.host.find(50) = {.pid = 50, .run = 9, .memory_bytes = files.bytes};
    scene.engine.runs.publish({.time = scene.host.time, .what = SharedMemorySampled{{files}}});
  });
  CHECK(scene.host.posted.at(0).suspects.at(0).test == "dumps");
}

TEST_CASE("the descriptor limit warns, and its finding tells the holder from the victim") {
  Scene scene;
  const WatchedRun& run = scene.start_run(100);
  scene.mark(100, "begin/hoarder");
  scene.open(100, 900);
  scene.pass(100ms);
  CHECK(contains(scene.host.posted.at(0).message, "900 of 1,024 descriptors"));
  scene.open(100, 124);
  for (int fd = 0; fd < 1024; ++fd) scene.send(100, HandleSeen{fd, {"pipe"}});
  scene.mark(100, "end/hoarder");
  scene.mark(100, "begin/next");
  scene.send(100, LimitHit{scene.levels[100], LimitedCall::open, EMFILE});
  CHECK(scene.host.posted.back().level == AlertLevel::critical);

  const Finding finding = run.refused_calls().findings().at(0);
  CHECK((finding.tests == Names{"hoarder"} && finding.victims == Names{"next"}));
  scene.finish(run);
  CHECK(scene.host.posted.back().resolved);
}

TEST_CASE("a refused fork names pids.max, even if the process has gone before it is read") {
  Scene scene;
  const WatchedRun& run = scene.start_run(100);
  scene.mark(100, "begin/forks");
  for (int child = 101; child < 143; ++child) scene.fork(100, child);
  scene.host.pids_max = Limit{LimitKind::pids_max, 50, 43, "/few"};
  scene.pass(200ms);
  CHECK(contains(scene.host.posted.at(0).message, "forks holds 42"));

  SUBCASE("it is read") {}
  SUBCASE("it has gone") { scene.host.pids_max.reset(); }
  scene.send(100, LimitHit{{}, LimitedCall::fork, EAGAIN});
  scene.pass(100ms);
  CHECK(run.refused_calls().findings().at(0).subject == "pids.max");
}

}  // namespace
}  // namespace leakwatch
