#include <doctest/doctest.h>

#include "judge/compare/merge.h"
#include "model/text.h"
#include "scene.h"

namespace leakwatch {
namespace {

// A runner of 20 MiB in a cgroup of 300 MiB, whose workers are 101 and up.
struct WorkerScene : Scene {
  explicit WorkerScene(int workers, const RunSettings& wanted = {}) : run(start_run(100, wanted)) {
    limited_run = run.key();
    pass(100ms);
    grow(100, 20 * kMiB);
    for (int pid = 101; pid <= 100 + workers; ++pid) {
      fork(100, pid);
      mark(pid, fmt::format("begin,runner=pytest/test_{}", pid));
    }
  }
  void end(int pid) {
    mark(pid, fmt::format("end/test_{}", pid));
    exit(pid);
  }
  void kill(int pid) { exit(pid, {.kind = EndingKind::oom_killed, .signal = SIGKILL}); }

  const WatchedRun& run;
};

TEST_CASE("a kill by overlap says which tests overlapped, and how many workers fit") {
  WorkerScene scene(3);
  for (const int pid : {101, 102, 103}) scene.grow(pid, 90 * kMiB);
  scene.kill(103);
  scene.fork(101, 110);
  scene.grow(110, 25 * kMiB);  // a worker's child counts for it
  scene.exit(110);
  scene.end(101);
  scene.end(102);

  const Report report = scene.finish(scene.run);
  const Parallelism& parallelism = report.run.parallelism.value();
  CHECK(parallelism.workers == 3);
  CHECK(parallelism.largest_worker_bytes == 115 * kMiB);
  CHECK(parallelism.other_bytes == 20 * kMiB);
  CHECK(parallelism.scope == "/job");
  CHECK(parallelism.fit == 2);
  CHECK(!parallelism.fit_is_upper_bound);
  REQUIRE(report.workers.size() == 3);
  CHECK(report.workers[0].bytes_at_run_peak == 90 * kMiB);
  CHECK(report.workers[0].tests_at_run_peak == Names{"test_101"});
  CHECK(contains(report.findings.at(0).advice, "`-n 2`"));
}

TEST_CASE("workers that fit are not too many, and a job goes by its tightest shard") {
  WorkerScene scene(3);
  for (const int pid : {101, 102, 103}) scene.grow(pid, 40 * kMiB);
  for (const int pid : {101, 102, 103}) scene.end(pid);
  const Report roomy = scene.finish(scene.run);
  CHECK(roomy.run.parallelism->fit >= 5);
  CHECK(!roomy.run.parallelism->has_too_many());

  Report tight = roomy;
  tight.run.parallelism->fit = 1;
  CHECK(merge_reports({roomy, tight, roomy}).run.parallelism->fit == 1);
}

TEST_CASE("one worker that runs away is not put down to the number of workers") {
  WorkerScene scene(3);
  for (const int pid : {101, 102}) scene.grow(pid, 20 * kMiB);
  scene.grow(103, 240 * kMiB);
  scene.kill(103);
  const Report report = scene.finish(scene.run);
  CHECK(!report.run.parallelism->fit);
  CHECK(!contains(report.findings.at(0).advice, "worker"));
}

TEST_CASE("workers that a ceiling cut short give only an upper bound") {
  WorkerScene scene(4, {.guards = {.max_memory_bytes = 200 * kMiB}});
  for (const int pid : {101, 102, 103, 104}) scene.grow(pid, 50 * kMiB);
  scene.send(104, CeilingPassed{});
  scene.pass(1s);
  CHECK(scene.finish(scene.run).findings.at(0).evidence.ends_with(
      "at most 3 fit under the ceiling of 200 MiB."));
}

TEST_CASE("test processes that take turns are not parallel") {
  WorkerScene scene(1);
  scene.end(101);
  scene.fork(100, 102);
  scene.mark(102, "begin/later");
  const Report report = scene.finish(scene.run);
  CHECK((!report.run.parallelism && report.workers.empty()));
}

TEST_CASE("of a thousand workers, the largest are listed") {
  WorkerScene scene(1);
  for (int pid = 200; pid < 1200; ++pid) {
    scene.fork(100, pid);
    scene.mark(pid, fmt::format("begin/test_{}", pid));
    scene.grow(pid, pid == 300 ? 50 * kMiB : kMiB);
    scene.end(pid);
  }
  const Report report = scene.finish(scene.run);
  CHECK(report.workers.size() == WorkerTable::kMaxListed);
  CHECK(report.workers[0].tests_at_run_peak == Names{"test_300"});
  CHECK(report.run.parallelism->workers == 2);
}

}  // namespace
}  // namespace leakwatch
