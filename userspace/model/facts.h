#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/malloc_heap.h"
#include "model/report.h"

// What a run's tests left behind, before anything is judged.
namespace leakwatch {

enum class Phase { test, start_up, between_tests, shutdown };

// Whom the evidence points at: one test, several that ran at once, or a phase outside the tests.
struct Attribution {
  Phase phase = Phase::test;
  std::vector<int> tests;  // indexes into Report::tests
  int host = 0;            // tells apart the processes that ran tests
};

// One handle, thread, process or shared object that outlived its test.
struct Leftover {
  FindingKind kind = FindingKind::handles;
  Attribution blame;
  std::string type;    // "file", "tcp client", "thread", "zombie"…
  std::string target;  // its path, peer, name or program
  Bytes bytes = 0;
  Fate fate = Fate::held;
  OriginRef origin;
  std::vector<std::string> held_by;
  bool outlived_run = false;       // a process that was still there when the command had ended
  bool runner_was_killed = false;  // and it runs tests, for a runner that died of a signal
  bool in_shared_pool = false;     // an idle thread, of a kind that later tests gave work to
  std::optional<double> taken_seconds;
};

// A chain of references that keeps some memory alive.
struct MemoryHolder {
  std::string chain;
  Bytes bytes = 0;
  bool bounded = false;  // it has a limit on its size, as a cache may
};

struct KeptMemory {
  Attribution blame;
  Bytes bytes = 0;
  Bytes code_bytes = 0;         // of libraries that were loaded meanwhile
  bool may_be_garbage = false;  // the runtime has a collector, and it has not run since
  bool by_left_thread = false;  // most of it was taken after the test, by a thread that it left
  Fate fate = Fate::held;
  std::vector<OriginShare> origins;
  std::vector<MemoryHolder> holders;
  bool in_live_heap = false;  // it was counted in objects or blocks, and not in pages
  int after_test = 0;         // puts one process's entries in the order in which they were taken
  Allocator allocator = Allocator::usual;
};

// What `--confirm` found by repeating one test.
struct RepeatedTest {
  int repeats = 0;             // 0 where there were too few to judge
  Bytes least_step_bytes = 0;  // of memory, over the last repeats
  bool in_live_heap = false;
  bool failed = false;
  std::vector<Leftover> growing;  // what each of the last repeats left; no type stands for any
  std::string why_not;            // the adapter's reason for not repeating it
};

// The thread that ended its process, where a finished test had started it.
struct FatalThread {
  std::vector<int> tests;  // that started it
  std::string name;
  OriginRef origin;
  bool worked_for_running_test = false;  // as a pool's thread does
};

// A process ended with a test unfinished, or was killed for memory.
struct Death {
  Process process;
  std::vector<int> tests;
  std::vector<OriginShare> origins;  // of its memory, if it was killed for that
  bool at_heap_limit = false;        // its runtime said so
  std::optional<FatalThread> thread;
};

struct Facts {
  Report report;  // without findings or a verdict
  int hosts = 0;  // how many processes ran tests
  std::vector<Leftover> leftovers;
  std::vector<KeptMemory> kept;
  std::vector<MemoryHolder> suite_memory_holders;  // of growth that is no one test's
  std::vector<OriginShare> suite_memory_origins;
  std::map<std::string, RepeatedTest> repeated;  // by name; the empty name stands for every test
  std::vector<Death> deaths;
  std::map<int, Finding> full_mounts;  // by pid: the mount for which a process that died had been sent SIGBUS
  std::vector<int> superseded;  // files, packages and processes that stood for tests which were then seen
};

}  // namespace leakwatch
