#pragma once

#include <functional>
#include <map>
#include <set>

#include "basic/marker_message.h"
#include "basic/numbered_folder.h"
#include "basic/proc_text.h"
#include "model/event.h"

namespace leakwatch {

// One process's threads, compared from one boundary to the next.
class ThreadTable {
 public:
  using OnChange = std::function<void(int tid, Event::What)>;

  explicit ThreadTable(int pid) : pid_(pid) {}

  // The main thread is among them. `count` is what the process's `stat` has just said.
  std::vector<int> list(int count);

  // Tells of those that have started, ended, been renamed or been given work. Returns how many have started.
  int scan(const ProcStat& process, const MarkerMessage& marker, const OnChange& on_change);

  // The process has ended, and they with it.
  void end_all(const OnChange& on_change);

  bool has(int tid) const { return threads_.contains(tid); }

 private:
  struct Thread {
    std::string title;
    bool is_older_than_tests = false;
    std::int64_t turns = -1;  // on a CPU
    bool waits_for_work = false;
  };

  std::string read(int tid, const char* file) const;
  bool start(int tid, int creator_tid, const OnChange& on_change);
  void follow_title(int tid, Thread& thread, const OnChange& on_change) const;
  void follow_work(int tid, Thread& thread, bool may_be_signal, const OnChange& on_change) const;

  int pid_;
  NumberedFolder folder_;
  std::map<int, Thread> threads_;  // without the main one
  std::uint64_t faults_of_children_ = 0;
  bool has_scanned_ = false;
};

}  // namespace leakwatch
