#include <doctest/doctest.h>

#include "engine/live/live_readings.h"
#include "model/text.h"
#include "scene.h"

namespace leakwatch {
namespace {

const std::string kDatabaseId(64, 'a');
const std::string kOtherId(64, 'b');

struct ContainerScene : Scene {
  using Scene::Scene;

  void ask(int pid, const std::string& reference, ContainerRequested::Verb verb = {},
           unsigned engine_uid = 0) {
    send(pid, ContainerRequested{verb, reference, "/run/docker.sock", engine_uid});
  }
  void change(const std::string& id, bool is_populated) {
    engine.runs.publish(
        {.time = host.time, .what = ContainerCgroupChanged{id, "/docker/" + id, is_populated}});
  }
  void appear(const std::string& id, ContainerProfile profile) {
    profile.is_complete = true;
    host.profiles[id] = std::move(profile);
    change(id, true);
    pass(200ms);
  }
  void start_in_test(const std::string& test, const std::string& id, ContainerProfile profile) {
    mark(100, "begin/" + test);
    ask(100, id);
    appear(id, std::move(profile));
    mark(100, "end/" + test);
  }
  void execute(int pid, unsigned uid, const Names& arguments, const std::string& container = {}) {
    host.processes.push_back({.pid = pid, .uid = uid, .container = container});
    send(pid, Executed{{.arguments = arguments, .uid = uid, .container = container}, {}, ~0ULL, 1});
    pass(200ms);
  }
  void kill_in(const std::string& id) {
    const CensusRow victim{.pid = 900, .memory_bytes = 47 * kMiB, .program = "postgres", .container = id};
    engine.runs.publish({.time = host.time, .pid = 900, .what = MemoryKill{victim, victim}});
  }
  Report end(const WatchedRun& run, int status = 0) {
    if (!run.has_root_ended()) exit(run.root_pid(), {EndingKind::exited, status});
    return finish(run);
  }
};

TEST_CASE("a container is its test's by id, by the start of its id, or by name") {
  for (const std::string& reference : {kDatabaseId, kDatabaseId.substr(0, 6), std::string("db")}) {
    ContainerScene scene;
    const WatchedRun& run = scene.start_run(100);
    scene.mark(100, "begin/starts");
    scene.ask(100, reference);
    scene.mark(100, "end/starts");
    scene.mark(100, "begin/next");
    scene.appear(kOtherId, {"bystander", "redis"});
    scene.appear(kDatabaseId, {"db", "postgres:16"});
    scene.mark(100, "end/next");

    const Report report = scene.end(run);
    REQUIRE((report.containers.size() == 1 && report.findings.size() == 1));
    const Finding& left = report.findings.front();
    CHECK((left.kind == FindingKind::containers && left.severity == Severity::leak));
    CHECK((left.tests == Names{"starts"} && left.what == "container db (postgres:16)"));
  }
}

TEST_CASE(
    "a request claims no container that was running, that it only put back, or that is another's engine's") {
  ContainerScene scene;
  scene.appear(kDatabaseId, {"db", "postgres"});
  const WatchedRun& run = scene.start_run(100);
  scene.mark(100, "begin/a");
  scene.ask(100, "db");
  scene.change(kDatabaseId, false);
  scene.pass(20s);
  scene.ask(100, "db");
  scene.appear(kDatabaseId, {"db", "postgres"});
  scene.ask(100, kOtherId, {}, Scene::kAlice);
  scene.appear(kOtherId, {"theirs", "redis"});
  scene.mark(100, "end/a");
  CHECK(scene.end(run).containers.empty());
}

TEST_CASE("a test's container peak is what its containers held together, and no part of its own") {
  ContainerScene scene;
  const WatchedRun& run = scene.start_run(100);
  scene.host.container_bytes = {{kDatabaseId, 200 * kMiB}, {kOtherId, 30 * kMiB}};
  scene.mark(100, "begin/heavy");
  for (const std::string& id : {kDatabaseId, kOtherId}) {
    scene.ask(100, id);
    scene.appear(id, {id.substr(0, 1), "tiny"});
  }
  for (const std::string& id : {kDatabaseId, kOtherId}) scene.change(id, false);
  scene.mark(100, "end/heavy");

  const Report report = scene.end(run);
  CHECK((report.run.verdict == Verdict::clean && report.findings.empty() && report.run.peak_bytes == 0));
  CHECK((report.tests.at(0).container_peak_bytes == 230 * kMiB && report.tests.at(0).peak_bytes == 0));
}

TEST_CASE("the live view has a container under its run and its test, and not among the other processes") {
  ContainerScene scene;
  scene.start_run(100);
  scene.host.container_bytes[kDatabaseId] = 200 * kMiB;
  scene.host.processes.push_back({.pid = 900, .memory_bytes = 200 * kMiB, .container = kDatabaseId});
  scene.start_in_test("a", kDatabaseId, {"db", "postgres"});
  Engine& engine = scene.engine;
  LiveReadings readings(engine.runs, engine.census, engine.containers, engine.memory.scopes(), engine.alerts,
                        scene.host, scene.host);
  readings.read_when_due(scene.host.time);

  const LiveSnapshot snapshot = readings.snapshot(kAdmin, {});
  const ContainerNow& container = snapshot.runs.at(0).containers.at(0);
  CHECK((container.name == "db" && container.test == "a" && container.bytes == 200 * kMiB));
  CHECK((snapshot.runs[0].bytes == 200 * kMiB && snapshot.outside.processes.empty()));
}

TEST_CASE("Podman's monitor tells whose a container is, and is no leftover itself") {
  ContainerScene scene;
  const WatchedRun& run = scene.start_run(100);
  scene.mark(100, "begin/a");
  scene.fork(100, 101);
  scene.send(101,
             Executed{{"/usr/bin/conmon", {"/usr/bin/conmon", "--api-version", "1", "-c", kDatabaseId}}});
  scene.fork(101, 102);
  scene.exit(101);
  scene.appear(kDatabaseId, {"db", "postgres"});
  scene.mark(100, "end/a");
  const Report report = scene.end(run);
  REQUIRE(report.findings.size() == 1);
  CHECK((report.findings[0].kind == FindingKind::containers && report.containers.at(0).engine == "podman"));
}

TEST_CASE("a run waits for its containers to be removed, and what goes meanwhile is only a note") {
  ContainerScene scene;
  const WatchedRun& run = scene.start_run(100);
  scene.start_in_test("a", kDatabaseId, {"db", "postgres"});
  scene.exit(100);
  scene.pass(4s);
  CHECK(!scene.engine.containers.may_finish(run));
  SUBCASE("removed") {
    scene.change(kDatabaseId, false);
    CHECK(scene.engine.containers.may_finish(run));
    CHECK(scene.end(run).findings.at(0).severity == Severity::note);
  }
  SUBCASE("left") {
    scene.pass(2s);
    CHECK(scene.engine.containers.may_finish(run));
    CHECK(scene.end(run).run.verdict == Verdict::leaks);
  }
}

TEST_CASE("Testcontainers' label counts only while that session's reaper runs") {
  for (const std::string session : {"s1", "s2"}) {
    ContainerScene scene;
    const WatchedRun& run = scene.start_run(100);
    scene.start_in_test("a", kOtherId,
                        {.name = "testcontainers-ryuk-s1", .cleanup = ContainerCleanup::is_reaper});
    scene.start_in_test("b", kDatabaseId, {.name = "db", .reaper_session = session});
    scene.exit(100);
    CHECK(scene.engine.containers.may_finish(run) == (session == "s1"));
    const Report report = scene.end(run);
    REQUIRE(report.findings.size() == 1);
    CHECK(report.findings.front().severity == (session == "s1" ? Severity::note : Severity::leak));
  }
}

TEST_CASE("an allowance for one container's name does not cover the others of its image") {
  ContainerScene scene;
  const WatchedRun& run = scene.start_run(100, {.allow = {{.what = "cache", .reason = "kept warm"}}});
  scene.start_in_test("a", kDatabaseId, {"cache", "redis"});
  scene.start_in_test("b", kOtherId, {"stray", "redis"});
  const Report report = scene.end(run);
  CHECK((report.findings.at(0).tests == Names{"b"} && report.findings.at(1).allowed_because == "kept warm"));
  CHECK((report.containers.at(0).allowed && !report.containers.at(1).allowed));
}

TEST_CASE("an alert names a container by its id, and on time, when its engine never answers") {
  const auto alert_with = [](bool engine_hangs) {
    ContainerScene scene;
    scene.host.engine_hangs = engine_hangs;
    scene.start_run(100);
    scene.mark(100, "begin/hog");
    scene.ask(100, kDatabaseId);
    scene.appear(kDatabaseId, {"db", "postgres"});
    scene.host.processes.push_back({.pid = 900, .program = "postgres", .container = kDatabaseId});
    scene.pass(15s, [&] {
      scene.grow(900, 5 * kMiB);
      scene.host.container_bytes[kDatabaseId] += 5 * kMiB;
    });
    return scene.host.posted.at(0);
  };
  const Notice named = alert_with(false);
  const Notice unnamed = alert_with(true);
  CHECK(contains(named.message, ": container db (postgres) of hog is growing"));
  CHECK((contains(unnamed.message, ": container aaaaaaaaaaaa of hog is growing") &&
         unnamed.time == named.time));
}

TEST_CASE("a ceiling counts containers, and stops them, only where that is asked for") {
  for (const bool counts : {false, true}) {
    ContainerScene scene;
    const WatchedRun& run =
        scene.start_run(100, {.guards = {.max_memory_bytes = 100 * kMiB, .count_containers = counts}});
    scene.host.processes.push_back({.pid = 900, .uid = Scene::kAlice, .container = kDatabaseId});
    scene.host.processes.push_back({.pid = 901, .uid = Scene::kAlice, .container = kOtherId});
    scene.host.container_bytes[kDatabaseId] = 150 * kMiB;
    scene.start_in_test("a", kDatabaseId, {"db", "postgres"});
    scene.pass(5s);
    CHECK((scene.host.has_sent(900, SIGKILL) == counts && !scene.host.has_sent(901, SIGKILL)));
    const Report report = scene.end(run);
    CHECK(((report.run.verdict == Verdict::stopped) == counts && report.findings.at(0).tests == Names{"a"}));
  }
}

TEST_CASE("the kill of a container reaches the run that connected to it, and no other") {
  ContainerScene scene;
  scene.appear(kDatabaseId, {.name = "db", .image = "postgres", .published_ports = {5432}});
  const WatchedRun& user = scene.start_run(100);
  const WatchedRun& other = scene.start_run(200);
  scene.mark(100, "begin/loads");
  scene.mark(200, "begin/elsewhere");
  scene.send(100, PeerConnected{"127.0.0.1", 5432});
  scene.send(200, PeerConnected{"10.0.0.7", 5432});
  scene.kill_in(kDatabaseId);
  scene.mark(100, "end/loads");
  scene.mark(200, "end/elsewhere");

  const Report report = scene.end(user, 1);
  REQUIRE((report.run.verdict == Verdict::died && report.findings.size() == 1));
  CHECK((report.findings[0].tests == Names{"loads"} && contains(report.findings[0].what, "container db")));
  CHECK(!report.containers.at(0).is_left());
  CHECK(scene.end(other).findings.empty());
}

TEST_CASE("a kill between a job's runs reaches its next, but not another user's with the same variables") {
  ContainerScene scene;
  scene.host.job = {"github", "7"};
  scene.execute(50, Scene::kAlice, {"docker", "run", "-d", "postgres"});
  scene.ask(50, kDatabaseId);
  scene.appear(kDatabaseId, {"db", "postgres"});
  scene.kill_in(kDatabaseId);
  for (const unsigned uid : {Scene::kBob, Scene::kAlice}) {
    const WatchedRun& run = scene.start_run(100, {}, uid);
    scene.engine.runs.publish(run, RunDescribed{.job = scene.host.job});
    scene.pass(200ms);
    CHECK(scene.end(run).findings.size() == (uid == Scene::kAlice ? 1 : 0));
  }
}

TEST_CASE("a suite in a job's container is that job's, and the hook is attached only for its command") {
  ContainerScene scene;
  scene.engine.discovery.start();
  scene.execute(40, Scene::kAlice, {"docker", "ps"});
  CHECK(!scene.host.hears_outside_runs);
  scene.host.job = {"github", "7"};
  scene.execute(50, Scene::kAlice, {"docker", "run", "image", "check"});
  CHECK(scene.host.hears_outside_runs);
  scene.ask(50, kDatabaseId);
  scene.appear(kDatabaseId, {"step", "image"});
  scene.execute(900, Scene::kBob, {"pytest"}, kDatabaseId);

  const Run& run = scene.engine.runs.all().front().description();
  CHECK((run.uid == Scene::kAlice && run.job.id == "7"));
  scene.pass(4s);
  CHECK(!scene.host.hears_outside_runs);
}

TEST_CASE("a suite in the container that a run's command starts joins that run, under a private agent too") {
  ContainerScene scene(AgentRole::for_one_client);
  const WatchedRun& run = scene.start_run(100);
  scene.ask(100, kDatabaseId);
  scene.appear(kDatabaseId, {"step", "image"});
  scene.execute(900, 0, {"pytest"}, kDatabaseId);
  scene.execute(901, 0, {"pytest"}, kOtherId);
  CHECK((run.state().find_process(900) && !run.state().find_process(901) && scene.engine.runs.size() == 1));
}

}  // namespace
}  // namespace leakwatch
