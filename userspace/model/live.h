#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/pressure.h"

// The host at one moment, as `leakwatch top` shows it. Field names are the keys of `top --json`.
namespace leakwatch {

// What a row holds and how fast that moves. For a test, `bytes` and `handles` are what it has added.
struct Gauges {
  Bytes bytes = 0;
  std::optional<Bytes> bytes_per_second;
  std::optional<std::int64_t> handles;
  std::optional<std::int64_t> threads;
  std::optional<std::int64_t> faults_per_second;
  std::optional<std::int64_t> cpu_percent;  // of one core
};

struct TestNow : Gauges {
  int index = 0;  // its place among the tests of the run's report
  std::string name;
  double seconds = 0;
};

// A process that runs tests, with the processes that those started.
struct WorkerNow : Gauges {
  int pid = 0;
  std::string title;
  double seconds = 0;
  std::vector<TestNow> tests;  // those that it is running
};

// A container that a run has started.
struct ContainerNow : Gauges {
  std::string id;
  std::string name;
  std::string image;
  std::optional<std::string> test;  // that started it
  std::optional<int> test_index;
  double seconds = 0;
};

// Its bytes include its containers'.
struct RunNow : Gauges {
  std::string id;
  std::string command;
  unsigned uid = 0;
  Job job;
  double seconds = 0;
  std::int64_t test_count = 0;    // that have begun
  std::int64_t worker_count = 0;  // with any that were left out of `workers`
  std::vector<WorkerNow> workers;
  std::vector<ContainerNow> containers;
};

struct ProcessNow : Gauges {
  int pid = 0;
  std::string command;
};

// Memory that the viewer sees only as a sum.
struct RemainderNow : Gauges {
  std::vector<ProcessNow> processes;  // the few in it that grow fastest or hold most
};

struct HostNow {
  std::string name;
  Bytes total_bytes = 0;
  Bytes available_bytes = 0;
  Bytes swap_total_bytes = 0;
  Bytes swap_used_bytes = 0;
  std::optional<double> pressure;  // the part of the time that some task stalled for memory, 0 to 1
  std::optional<Forecast> forecast;
};

// What a finished test still holds.
struct KeptNow {
  std::string name;
  Bytes bytes = 0;
  std::int64_t handles = 0;
};

// A run, or one of its tests.
struct LiveFocus {
  std::string run;
  std::optional<int> test;  // its index

  bool operator==(const LiveFocus&) const = default;
};

struct FocusDetail {
  LiveFocus focus;
  std::optional<TestNow> test;
  bool test_ended = false;
  std::vector<Point> timeline;  // counted from the start of the run or test, up to now
  std::vector<KeptNow> kept;    // most first
  std::vector<HandleGroup> handles;
  std::vector<ProcessNow> processes;
};

// The runs, `other_users` and `outside` add up to `total`, which is the RAM and swap in use.
struct LiveSnapshot {
  double time = 0;  // Unix seconds
  HostNow host;
  std::vector<Notice> alerts;
  std::vector<RunNow> runs;  // fastest grower first, as are their workers and tests
  std::optional<RemainderNow> other_users;
  RemainderNow outside;
  Gauges total;
  std::optional<FocusDetail> detail;
};

// The arguments of the "live" request, whose reply is the next snapshot.
struct LiveRequest {
  std::optional<std::size_t> most_workers;  // over all runs, besides the first of each
  std::optional<LiveFocus> focus;
};

}  // namespace leakwatch
