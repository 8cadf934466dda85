#pragma once

#include <set>
#include <string>
#include <vector>

#include "correlate/exit_blocker.h"
#include "correlate/heap_ledger.h"
#include "correlate/holdings.h"
#include "correlate/ledger.h"
#include "correlate/origin_tally.h"
#include "correlate/repeats.h"
#include "correlate/reported.h"
#include "correlate/test_table.h"
#include "model/facts.h"
#include "runners/runtime.h"
#include "runners/test_boundary.h"

namespace leakwatch {

// A process that runs tests: which are running in it, and what each has left in it.
class TestHost {
 public:
  struct Thread {
    std::string title;
    Owner patron;              // the test that last gave it work; at first, the one that started it
    bool self_driven = false;  // it has woken by its own clock since
    int tests_begun = 0;       // how many had, when it was given that work
    bool busy = true;          // it has never been seen to wait for work
    bool ended_with_process = false;
    std::string name;  // the runtime's own, where an adapter has said
    OriginRef origin;
    int reuses = 0;          // later tests that gave it work, and had started no thread of their own
    bool is_pooled = false;  // as those tests have shown
    Nanos started_at{};
    int tid = 0;
    bool is_daemon = false;  // an adapter has said that its runtime exits without it

    const std::string& label() const { return name.empty() ? title : name; }
  };

  struct Child {
    int pid = 0;
    std::string program;
    Bytes bytes = 0;
  };

  struct Running {
    TestId id = 0;
    int tid = 0;  // where the test is one thread's
  };

  // The moment and the figures of a boundary.
  struct Moment {
    Nanos time{};
    double seconds = 0;
    int pid = 0;
    int tid = 0;
    Bytes memory_bytes = 0;
    Bytes code_bytes = 0;
    int handles = 0;
    bool release_under_way = false;
  };

  // `is_the_test` says that a whole process is its one test, so that only children can be left.
  TestHost(TestTable& tests, std::optional<TestId> enclosing, const Program& program,
           bool is_the_test = false)
      : tests_(tests), enclosing_(enclosing), runtime_(&runtime_of(program)), is_the_test_(is_the_test) {}

  // Returns false where a limit made it drop a test.
  bool follow(const TestBoundary& boundary, const Moment& moment);

  // Returns false where a limit made it drop a task that was left.
  bool apply_message(const AdapterMessage& message, int tid, Nanos time);

  // While it is set, what the process acquires is that repeat's, and no test's.
  void set_repeat(std::optional<int> repeat, const TestBoundary& boundary, const Moment& moment);
  std::vector<RepeatedThing> things_of_repeats(int first) const;
  Bytes live_bytes() const;
  bool reads_heap() const { return heap_.has_readings(); }

  // The process has ended. Returns the tests that it left unfinished.
  std::vector<TestId> exit(const Moment& moment, bool failed);

  // Whose doing it is when this thread acquires something now. 0 is a thread unknown.
  Owner owner_for(int tid);

  // It is a runner's process, whether or not it comes to run a test.
  void expect_tests(int pid) {
    expects_tests_ = true;
    is_done_ = false;
    pid_ = pid;
  }

  // A runtime's helper was started for this owner, and so many of its pipes lead there.
  void excuse_pipes(Owner owner, int pipes) { helper_pipes_[owner] += pipes; }

  void on_thread_started(int tid, int creator_tid, const std::string& title, Nanos time);
  void on_thread_ended(int tid, Nanos time, bool with_process);
  void on_thread_woke(int tid, bool handed_work, Nanos time);
  void on_thread_renamed(int tid, const std::string& title, Nanos time);
  void on_handle_seen(const HandleSeen& seen, int opener_tid, Nanos time);
  void on_handle_gone(int fd, Nanos time);
  void on_zombies(const std::vector<int>& pids);
  void on_child_ended(ProcessId id, Nanos time);

  const std::vector<Running>& running() const { return running_; }
  std::vector<TestId> innermost() const;
  const Holdings<Handle>& handles() const { return handles_; }
  const Holdings<Thread>& threads() const { return threads_; }
  Holdings<Child>& children() { return children_; }
  Ledger& ledger() { return ledger_; }
  const Ledger& ledger() const { return ledger_; }
  OriginTally& origins() { return origins_; }
  bool has_had_tests() const { return tests_begun_ > 0; }
  const std::string& runner() const { return runner_; }
  const Runtime& runtime() const { return *runtime_; }

  // Such a runner says when it has finished its teardown.
  bool has_adapter() const;
  bool is_done() const { return is_done_; }
  bool is_left_thread(int tid) const;
  bool has_shutdown_thread() const;
  // What may keep it from exiting now. `glob` is of a handle's kind.
  std::vector<ExitBlocker> blocking_threads() const;
  std::vector<ExitBlocker> blocking_tasks() const;
  std::vector<ExitBlocker> blocking_handles(std::string_view glob, bool is_certain) const;

  // Absent unless a finished test started this thread, which has just ended the process in a later test.
  std::optional<FatalThread> fatal_thread(int tid, double seconds) const;

  // Adds what its tests left. It is judged as of `done`, else the end of its last test, else its death.
  void add_facts(Facts& facts, bool run_failed) const;

 private:
  // A thread that has been joined, or a child that has been waited for, can take a moment to go.
  static constexpr Nanos kGrace = 100ms;

  struct EndedThread {
    Owner owner;
    Nanos ended_at{};
  };

  // A finaliser has warned, and is about to close some descriptor.
  struct PendingDrop {
    AdapterMessage message;
    int tid = 0;
    Nanos time{};
  };

  bool begin(const TestBoundary& boundary, const Moment& moment);
  void end(const TestBoundary& boundary, const Moment& moment);
  void resume(const TestBoundary& boundary);
  std::optional<TestId> parent_for(const TestBoundary& boundary, int tid) const;
  void reopen();
  Owner present_owner();
  std::optional<Owner> thread_owner(int tid);
  void forget_ended_threads(Nanos now);
  void settle_memory(const Moment& moment);
  void settle_at(const TestBoundary& boundary, const Moment& moment);

  std::optional<Owner> owner_named(const std::string& name, int tid);
  bool hear_of_leftover(const AdapterMessage& message, int tid);
  void hear_of_handle(const AdapterMessage& message);
  void match_pending_drop(int fd, Nanos time);
  void give_up_pending_drop();
  void hear_of_thread(const AdapterMessage& message, int caller_tid);
  void hear_of_memory(const AdapterMessage& message, int tid);
  void note_late_thread(const Holdings<Thread>::Entry& entry, Nanos ended_at);

  bool is_finished_test(Owner owner) const;
  Attribution blame(Owner owner, int host) const;
  Nanos judged_at() const;
  bool ended_within_grace(Owner owner, std::optional<Nanos> released_at) const;
  std::set<const Holdings<Handle>::Entry*> runtime_handles() const;
  void add_handles_outside_tests(Facts& facts) const;
  void add_leftovers(Facts& facts, bool cut_short) const;
  std::set<std::string_view> shared_pools() const;
  void add_reported(Facts& facts) const;
  void add_kept_memory(Facts& facts, bool cut_short) const;

  TestTable& tests_;
  std::optional<TestId> enclosing_;  // the test that started this process
  const Runtime* runtime_;
  bool is_the_test_;
  std::string runner_;
  std::vector<Running> running_;
  std::map<std::string, TestId> paused_;
  bool has_thread_tests_ = false;
  std::map<int, EndedThread> ended_threads_;  // until their handles have been seen
  Nanos ended_threads_swept_at_{};
  std::map<int, int> last_started_by_;  // threads, by the thread that started them
  int pid_ = 0;
  std::optional<int> repeat_;
  int tests_begun_ = 0;
  std::optional<TestId> last_ended_;
  Nanos origin_{};  // the run's start

  Ledger ledger_;
  OriginTally origins_;
  HeapLedger heap_;
  Allocator allocator_ = Allocator::usual;
  bool threads_have_overlapped_ = false;
  bool heap_is_current_ = false;  // the latest boundary had an exact reading
  Reported reported_;
  std::optional<PendingDrop> pending_drop_;
  Holdings<Handle> handles_;
  Holdings<Thread> threads_;
  Holdings<Child> children_;
  std::vector<Holdings<Handle>::Entry> collected_handles_;
  std::set<int> zombie_pids_;
  std::set<int> zombies_when_judged_;

  std::map<Owner, int> helper_pipes_;

  bool expects_tests_ = false;
  bool is_done_ = false;  // and has not said since that more tests are coming
  bool collecting_ = false;
  std::optional<Nanos> collected_at_;
  std::optional<Nanos> last_test_ended_at_;
  std::optional<Nanos> done_at_;
  std::optional<Nanos> exited_at_;
  bool exited_in_a_test_ = false;
  bool failed_ = false;
  Bytes bytes_at_exit_ = 0;
};

}  // namespace leakwatch
