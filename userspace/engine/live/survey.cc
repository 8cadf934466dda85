#include "engine/live/survey.h"

#include <algorithm>
#include <cmath>

namespace leakwatch {
namespace {

// A test that began since the last round is known to have started from nothing.
constexpr Nanos kYoungTest = 3s;

double in_tenths(double seconds) { return std::round(std::max(seconds, 0.0) * 10) / 10; }

Gauges gauges_in_run(const LiveProcess& process, const ProcessMeters& meters) {
  Gauges gauges = meters.gauges_of(process.record.pid);
  gauges.bytes = process.footprint.bytes();
  gauges.handles = process.footprint.handles();
  if (!gauges.threads) gauges.threads = process.threads;
  return gauges;
}

void add_process_to(Gauges& sum, const Gauges& process) {
  sum.bytes += process.bytes;
  sum.handles = sum.handles.value_or(0) + process.handles.value_or(0);
  add_activity(sum, process);
}

void measure_growth(Gauges& gauges, Trend& trend, Nanos now) {
  trend.add(now, gauges.bytes);
  gauges.bytes_per_second = trend.per_second();
}

WorkerNow survey_worker(RunKey key, const RunState& state, const LiveProcess& process, const Survey& survey) {
  WorkerNow worker{{}, process.record.pid, process.record.title};
  worker.seconds = in_tenths(state.seconds_at(survey.now) - process.record.start_seconds);
  for (const TestId id : process.host->innermost()) {
    TestNow& test = worker.tests.emplace_back(describe_test(state, id, survey.now));
    Trend& trend = survey.trends[{key, RowTrends::Kind::test, id}];
    const Nanos began = state.started() + from_seconds(state.tests()[id].start_seconds);
    if (trend.empty() && survey.now - began < kYoungTest) trend.add(began, 0);
    measure_growth(test, trend, survey.now);
  }
  std::ranges::stable_sort(worker.tests, is_more_pressing);
  return worker;
}

ContainerNow survey_container(const WatchedRun& run, std::size_t place, const Survey& survey) {
  const auto& [container, tests, kill] = run.containers()[place];
  ContainerNow now{{container.end_bytes}, container.id, container.name, container.image};
  if (tests.size() == 1) {
    now.test_index = tests.front();
    now.test = run.state().tests()[tests.front()].name;
  }
  now.seconds = in_tenths(run.state().seconds_at(survey.now) - container.start_seconds);
  measure_growth(now, survey.trends[{run.key(), RowTrends::Kind::container, static_cast<int>(place)}],
                 survey.now);
  return now;
}

bool runs_tests(const LiveProcess& process) { return process.host && process.host->has_had_tests(); }

}  // namespace

TestNow describe_test(const RunState& state, TestId id, Nanos now) {
  const Test& test = state.tests()[id];
  const bool running = state.tests().is_running(id);
  return {{.bytes = test.end_bytes - test.start_bytes, .handles = test.end_handles - test.start_handles},
          id,
          test.name,
          in_tenths(running ? state.seconds_at(now) - test.start_seconds : test.seconds)};
}

ProcessNow describe_process(const LiveProcess& process, const ProcessMeters& meters) {
  return {gauges_in_run(process, meters), process.record.pid, process.record.command};
}

RunNow survey_run(const WatchedRun& watched, const Survey& survey) {
  const RunKey key = watched.key();
  const RunState& state = watched.state();
  const Run& description = state.description();
  RunNow run{{}, description.id, description.command, description.uid, description.job};
  run.seconds = in_tenths(state.seconds_at(survey.now));
  run.test_count = std::ssize(state.tests().all());

  std::map<const TestHost*, WorkerNow> workers;
  for (const auto& [pid, process] : state.processes()) {
    if (runs_tests(process)) workers.emplace(process.host, survey_worker(key, state, process, survey));
  }
  for (const auto& [pid, process] : state.processes()) {
    const Gauges gauges = gauges_in_run(process, survey.meters);
    add_process_to(run, gauges);
    const auto worker = workers.find(runs_tests(process) ? process.host : process.guardian);
    if (worker == workers.end()) continue;
    add_process_to(worker->second, gauges);
    // Tests that share a process cannot be told apart in its threads, faults and CPU.
    std::vector<TestNow>& tests = worker->second.tests;
    if (tests.size() == 1 && (runs_tests(process) || process.owner == Owner::test(tests.front().index)))
      add_activity(tests.front(), gauges);
  }
  for (const std::size_t place : watched.containers().running())
    run.bytes += run.containers.emplace_back(survey_container(watched, place, survey)).bytes;
  std::ranges::stable_sort(run.containers, is_more_pressing);
  measure_growth(run, survey.trends[{key, RowTrends::Kind::run, 0}], survey.now);

  for (auto& [host, worker] : workers) {
    measure_growth(worker, survey.trends[{key, RowTrends::Kind::worker, worker.pid}], survey.now);
    run.workers.push_back(std::move(worker));
  }
  std::ranges::sort(run.workers, {}, &WorkerNow::pid);
  std::ranges::stable_sort(run.workers, is_more_pressing);
  run.worker_count = std::ssize(run.workers);
  return run;
}

}  // namespace leakwatch
