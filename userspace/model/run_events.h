#pragma once

#include "model/limits.h"
#include "model/report.h"
#include "model/run_settings.h"

namespace leakwatch {

// The events that tell of a run as a whole. The agent publishes them as it learns or decides something.

using Losses = std::map<std::string, std::int64_t>;  // events that did not get through, by cause

// The event's pid is the run's first process, and its time the run's start.
struct RunBegan {
  Run description;
  RunSettings settings;
  bool is_recorded = false;
};

// What /proc told of a run that was found. It comes a moment after the run began.
struct RunDescribed {
  std::string command;
  std::string directory;
  Job job;
  std::optional<RunSettings> settings;
  std::string gap;  // why there are none
};

// What the agent before this one had saved of the run. Its tests follow, a batch at a time.
struct RunResumed {
  Report earlier;
};
struct EarlierTests {
  std::vector<Test> tests;
};

// The process is alive, but no longer this run's: it began a run of its own, or is a container's now.
struct LeftRun {};

// The agent has no room for more of this run's tests.
struct TestTableFull {};

// The totals so far.
struct EventsLost {
  Losses losses;
};

// The limit that refused the run a call.
struct LimitRead {
  LimitedResource resource = LimitedResource::descriptors;
  Limit limit;
};

// The most memory that the run can hold before its host or its tightest cgroup has none left.
struct MemoryRoomRead {
  std::string scope;
  Bytes bytes = 0;
};

// A guard's finding. It is published again under the same index as its stacks come in.
struct GuardReported {
  int index = 0;
  Finding finding;
};

// These have had their SIGKILL, though some may take a while to go.
struct ProcessesKilled {
  std::vector<int> pids;
  int sender_pid = 0;
};

// The word of the `leakwatch run` that waited for the command.
struct CommandEnded {
  int exit_status = 0;
};

inline constexpr const char* kAgentStoppedGap = "the agent was stopped before the run ended";

struct RunEnded {
  std::string gap;  // why it was not watched to its end
};

// These three follow RunEnded, since they take blocking reads.
struct OwnerNamed {
  std::string user;
};
struct SharedMemoryLeft {
  std::vector<SharedMemory> objects;  // a batch of them
};
struct OriginNamed {
  OriginId id = 0;
  Stack stack;
};

}  // namespace leakwatch
