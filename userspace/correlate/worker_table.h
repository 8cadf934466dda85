#pragma once

#include <functional>
#include <map>
#include <vector>

#include "correlate/owner.h"
#include "model/report.h"

namespace leakwatch {

// The memory of each worker: a process that runs tests, with all that it starts.
class WorkerTable {
 public:
  static constexpr std::size_t kMaxListed = 64;

  using TestsOf = std::function<std::vector<std::string>(int pid)>;

  void add(ProcessId id, int pid, std::string program);
  void remove(ProcessId id);

  // These two do nothing for a worker that has ended.
  void grow(ProcessId id, Bytes change);
  void mark_killed(ProcessId id);

  // Remembers what each worker holds and runs, if the run has never held as much beside its workers.
  void note_total(Bytes run_bytes, const TestsOf& tests_of);

  // Adds nothing unless two workers ran at once.
  void add_to(Report& report) const;

 private:
  struct Entry {
    Worker worker;
    Bytes bytes = 0;
    bool was_killed = false;
  };
  struct AtPeak {
    Bytes bytes = 0;
    std::vector<std::string> tests;
  };

  void drop_smallest_ended();

  std::map<ProcessId, Entry> live_;
  std::map<ProcessId, Entry> ended_;
  std::map<ProcessId, AtPeak> at_peak_;
  Bytes peak_bytes_ = 0;  // the run's, when at_peak_ was taken
  std::size_t most_at_once_ = 0;
};

}  // namespace leakwatch
