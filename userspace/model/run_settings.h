#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/finding.h"

// The settings that judge and guard one run. A host, a project and flags may each give them.
namespace leakwatch {

struct Thresholds {
  Bytes memory_bytes = 96 * kMiB;  // kept by one test, by related tests, or across the suite
  Bytes step_bytes = kMiB;         // a test that keeps less is not blamed by name
  int tests = 3;                   // a pattern left by this many tests is a leak
  int count = 20;                  // and so is one left this many times
};

// Turns the findings that it matches into notes. Empty globs match everything.
struct Allowance {
  std::optional<FindingKind> kind;
  std::string test;
  std::string what;
  std::string reason;
};

// Limits for each test that `test` matches, or for the whole run where that is empty.
struct Budget {
  std::string test;
  std::optional<Bytes> peak_bytes;
  std::optional<Bytes> kept_bytes;
  std::optional<std::int64_t> handles_left;
};

// Ceilings that stop a run.
struct Guards {
  std::optional<Bytes> max_memory_bytes;
  std::optional<std::int64_t> max_handles;
  std::optional<double> stall_seconds;
  std::optional<double> linger_seconds;
  bool dry_run = false;           // report a breach, and let the run go on
  bool count_containers = false;  // toward max_memory_bytes
};

struct RunSettings {
  Thresholds thresholds;
  std::vector<Allowance> allow;
  std::vector<Budget> budgets;
  Guards guards;
  bool confirm = false;                  // the adapters were asked to repeat the doubtful tests
  std::optional<double> reaper_seconds;  // how long the containers that a run leaves are given to go
  std::string shared_store;              // not in JSON: a client never chooses where the service writes
};

}  // namespace leakwatch
