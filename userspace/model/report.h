#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/container.h"
#include "model/finding.h"
#include "model/left_file.h"
#include "model/run_settings.h"
#include "model/test_leftover.h"

// What is known of one run. Field names are the JSON keys, and times count from the run's start.
namespace leakwatch {

// The first that applies.
enum class Verdict { stopped, died, no_tests, leaks, suspect, clean };
constexpr auto names(Verdict) {
  return std::array{"stopped", "died", "no_tests", "leaks", "suspect", "clean"};
}

// Where a run came from. What is unknown is empty.
struct Job {
  std::string system;  // "github", "gitlab"…
  std::string id;
  std::string name;
  std::string url;
  std::string repository;
  std::string branch;
  std::string commit;
  std::string container;
  std::string pod;
  std::string workspace;             // the folder into which the repository was checked out
  std::string shard;                 // "2/4", where the CI system itself has split the job
  std::optional<bool> pull_request;  // it may have run code that is not on its branch yet
};

// How finely one runner's tests were seen.
struct RunnerView {
  std::string name;
  std::string resolution;  // "test", "file", "package", "target"
  std::string finer;       // how to get a finer view, if there is one
};

// How many workers a run had, and how many its memory has room for. A worker is a process that runs tests,
// with all that it starts.
struct Parallelism {
  int workers = 0;                  // the most at once
  Bytes largest_worker_bytes = 0;   // the highest peak of any
  Bytes other_bytes = 0;            // what the rest of the run held at the workers' joint peak
  std::string scope;                // what limits its memory: "host", a cgroup's path, or "ceiling"
  Bytes room_bytes = 0;             // how much the run could take there
  std::optional<int> fit;           // absent where the room is unknown, or one worker ran away
  bool fit_is_upper_bound = false;  // the largest worker was killed, and may have needed more

  bool has_too_many() const { return fit && *fit < workers; }
};

// One of the runs that `merge` joined. They ran on different hosts, so the merged report has them one after
// another on its clock, and its peak is the highest of theirs.
struct Shard {
  std::string id;
  Verdict verdict = Verdict::no_tests;
  std::string host;
  std::string command;
  Job job;
  double started_at = 0;     // Unix seconds
  double start_seconds = 0;  // where it begins on the merged report's clock
  double seconds = 0;
  Bytes peak_bytes = 0;
  std::optional<int> exit_status;
  std::int64_t first_test = 0;  // the index of the first of its tests, which are adjacent
  std::int64_t test_count = 0;
};

struct Run {
  std::string id;
  Verdict verdict = Verdict::no_tests;
  Bytes peak_bytes = 0;
  std::int64_t peak_handles = 0;
  std::int64_t events_lost = 0;
  std::map<std::string, std::int64_t> losses;  // events_lost, by cause
  bool partial = false;                        // part of the run went unwatched
  std::vector<std::string> gaps;               // which part, and why
  bool live = false;                           // it has not ended yet
  std::string command;
  std::string directory;
  std::string host;
  std::string boot_id;
  unsigned uid = 0;
  std::string user;
  Job job;
  double started_at = 0;  // Unix seconds
  double seconds = 0;
  std::optional<int> exit_status;  // 128 + N for signal N
  std::int64_t test_count = 0;
  std::int64_t finding_count = 0;  // of severity suspect or higher
  std::vector<RunnerView> runners;
  std::string mode = "kernel";             // what watched the run
  std::vector<std::string> unchecked;      // what this run could not see, as sentences
  std::int64_t stand_in_count = 0;         // of test_count: files and packages whose own tests were not seen
  std::vector<std::string> checked_kinds;  // the kinds of finding looked for; empty in reports of version 0.1
  std::optional<Parallelism> parallelism;  // absent unless two workers ran at once
  Thresholds thresholds;                   // by which it was judged
  std::vector<Shard> shards;               // empty unless `merge` made it
  std::int64_t missing_shards = 0;         // of those that `merge` was told to expect
};

// A test's figures cover the processes that it started and the tests inside it.
struct Test {
  std::string name;
  bool finished = false;
  std::string outcome;        // "passed", "failed" or "skipped", where the runner told
  std::optional<int> parent;  // the index of the test that it ran inside
  int pid = 0;
  double start_seconds = 0;
  double seconds = 0;
  Bytes start_bytes = 0;
  Bytes end_bytes = 0;
  Bytes peak_bytes = 0;  // the highest rise above start_bytes
  Bytes kept_bytes = 0;
  std::int64_t start_handles = 0;
  std::int64_t end_handles = 0;
  std::int64_t handles_opened = 0;
  std::int64_t handles_closed = 0;
  std::int64_t handles_left = 0;
  std::int64_t threads_started = 0;
  std::int64_t threads_left = 0;
  std::int64_t processes_started = 0;
  std::int64_t processes_left = 0;  // zombies too
  std::int64_t zombies_left = 0;
  std::int64_t minor_faults = 0;
  std::int64_t major_faults = 0;
  double cpu_seconds = 0;
  double wait_seconds = 0;         // runnable, but without a CPU
  std::vector<Point> timeline;     // between its start and its end; empty if little moved
  std::string package;             // Go's import path, or Rust's test program
  Bytes container_peak_bytes = 0;  // of the containers that it started, together; not in peak_bytes
};

inline void note_package(Finding& finding, const Test& culprit) {
  if (!culprit.package.empty()) finding.packages[culprit.name].insert(culprit.package);
}

enum class EndingKind { running, exited, signaled, oom_killed };
constexpr auto names(EndingKind) { return std::array{"running", "exited", "signaled", "oom_killed"}; }

struct Ending {
  EndingKind kind = EndingKind::running;
  std::optional<int> status;
  std::optional<int> signal;
  std::optional<int> sender_pid;  // absent where the kernel sent the signal
  std::string sender;
  std::optional<int> tid;  // the thread that crashed, aborted or called exit, where that is known
};

struct Process {
  int pid = 0;
  int parent_pid = 0;
  std::uint64_t born_ns = 0;  // on CLOCK_BOOTTIME: with the pid and the boot, its identity
  std::string program;        // the path that it executed
  std::string command;
  std::string title;                // the name that it last gave itself
  std::optional<std::string> test;  // the test that started it
  double start_seconds = 0;
  double seconds = 0;
  Bytes peak_bytes = 0;
  Bytes end_bytes = 0;
  std::int64_t peak_handles = 0;  // without those that it inherited, as in the run's total
  Ending ending;
  bool allowed = false;  // it outlived the run, and an allowance covers that
};

// A tmpfs file or a System V segment that outlived the run. It takes memory, though no process holds it.
struct SharedMemory {
  std::string path;  // empty for a segment
  std::uint32_t device = 0;
  std::uint64_t id = 0;  // the file's inode, or the segment's id
  int pid = 0;           // of its creator
  std::optional<std::string> test;
  Bytes bytes = 0;
};

struct Worker {
  int pid = 0;
  std::string program;
  Bytes peak_bytes = 0;
  std::optional<Bytes> bytes_at_run_peak;  // absent if it was not running then
  std::vector<std::string> tests_at_run_peak;
};

struct Report {
  Run run;
  std::vector<Test> tests;        // in the order that they began
  std::vector<Finding> findings;  // worst first
  std::vector<Process> processes;
  std::vector<Point> timeline;
  std::vector<std::string> unused_allowances;
  std::vector<SharedMemory> shared_memory;  // largest first
  std::vector<Worker> workers;              // those at the run's peak come first
  std::vector<LeftFile> files;              // largest first
  std::vector<Container> containers;        // in the order that they started
  std::vector<TestLeftover> leftovers;      // by test, and then by time
};

// The tests are nearly all of a large report.
inline Report without_tests(const Report& report) {
  const auto& [run, tests, findings, processes, timeline, unused_allowances, shared_memory, workers, files,
               containers, leftovers] = report;
  return {run,           {},      findings, processes,  timeline, unused_allowances,
          shared_memory, workers, files,    containers, leftovers};
}

}  // namespace leakwatch
