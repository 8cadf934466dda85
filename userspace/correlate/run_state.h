#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <unordered_map>

#include "correlate/footprint.h"
#include "correlate/test_host.h"
#include "correlate/worker_table.h"
#include "runners/boundary_decoder.h"

namespace leakwatch {

struct LiveProcess {
  ProcessId id = 0;
  Process record;
  Program program;
  Footprint footprint;
  Usage usage;
  int threads = 1;
  Owner owner;                      // the test that started it, or one of its ancestors
  TestHost* guardian = nullptr;     // the process that ran that test
  TestHost* host = nullptr;         // set once it has shown a boundary
  std::optional<ProcessId> worker;  // itself or an ancestor, which runs tests
  BoundaryDecoder decoder;
  MemoryMap memory;
  bool is_helper = false;  // its runtime keeps it for itself
  bool parent_was_killed = false;
  std::set<int> forks;  // its children that still share its pages

  struct OwnTest {
    std::string name;
    TestId id = 0;
    TestHost* host = nullptr;
  };
  std::vector<OwnTest> own_tests;          // those that are this whole process, outermost first
  std::optional<TestBoundary> next_child;  // the test that its next child is

  std::optional<int> repeat;  // of `--confirm`, that it is running now
  std::string repeated_test;
  std::optional<int> started_by_repeat;

  bool is_in_repeat() const { return repeat || started_by_repeat; }
  bool is_test(std::string_view name) const {
    return std::ranges::count(own_tests, name, &OwnTest::name) > 0;
  }
  std::optional<TestId> enclosing_test() const {
    return owner.kind == Owner::Kind::test ? std::optional(owner.index) : std::nullopt;
  }
  TestHost* guardian_of_children() const { return own_tests.empty() ? guardian : own_tests.back().host; }

  // What its guardian knows of it.
  TestHost::Child* as_child() const {
    auto* entry = guardian ? guardian->children().find(id) : nullptr;
    return entry ? &entry->thing : nullptr;
  }
};

// A tmpfs file or a System V segment, and the test that made it.
struct SharedObject {
  SharedObjectCreated object;
  Owner owner;
  int pid = 0;
  double seconds = 0;
};

// Everything known of one run, built from its events alone.
class RunState {
 public:
  RunState(Run description, Nanos started);
  RunState(const RunState&) = delete;

  void apply(const Event& event);

  // The facts so far, or in the end.
  Facts facts(Nanos now) const;

  Run& description() { return run_; }
  const Run& description() const { return run_; }
  Nanos started() const { return started_; }
  double seconds_at(Nanos time) const { return to_seconds(time - started_); }

  // Over the whole tree, now.
  Bytes memory_bytes() const { return memory_bytes_; }
  std::int64_t handles() const { return handles_; }

  const std::unordered_map<int, LiveProcess>& processes() const { return live_; }  // by pid
  const LiveProcess* find_process(int pid) const;
  const TestTable& tests() const { return tests_; }
  // Whether this event, which was the last to be applied, said anything about a test.
  bool was_announcement(const Event& event) const { return last_announcement_at_ == event.time; }
  // The size of what grows with the tests, in units of one test.
  std::size_t table_rows() const;
  const PeakTimeline& timeline() const { return timeline_; }
  const std::vector<SharedObject>& shared_objects() const { return shared_objects_; }

  // The tests that this process is working for now: those running in it, else the one that started it.
  std::vector<TestId> tests_behind(const LiveProcess& process) const;

  // The running tests that a limit on one test's time applies to. A whole runner is none, nor is a file
  // whose own tests have been seen.
  std::vector<TestId> timed_tests() const;

  // What each test, finished or not, holds now in this process, where that is `least` or more.
  // A process that runs no tests is held whole by the test that started it.
  std::map<TestId, Bytes> holdings(const LiveProcess& process, Bytes least) const;

 private:
  struct HostRecord {
    std::unique_ptr<TestHost> host;
    const Runner* runner = nullptr;  // only where a whole process is the test
    TestId test = 0;                 // likewise
  };

  LiveProcess& add_process(const Event& event, int parent_pid, int parent_tid, std::uint64_t born_ns);
  void remove_process(LiveProcess& process, const Event& event);
  void set_program(LiveProcess& process, const Program& program);
  void leave_forks(LiveProcess& process, Bytes bytes, const Event& event);
  void keep_record(const LiveProcess& process);
  TestHost& host_of(LiveProcess& process);
  TestHost::Moment moment_of(const LiveProcess& process, const Event& event) const;
  void follow(LiveProcess& process, const std::vector<TestBoundary>& boundaries,
              const TestHost::Moment& moment);
  void follow_repeat(LiveProcess& process, const TestBoundary& boundary, const TestHost::Moment& moment);
  void apply_message(LiveProcess& process, const AdapterMessage& message, const Event& event);
  void count_sample(LiveProcess& process, const OwnedSample& sample, int sign, const Event& event);

  void recognise(LiveProcess& process, const Program& previous, const Event& event);
  void become_test(LiveProcess& process, std::string_view runner_name, const std::string& name,
                   const Event& event);
  void end_own_tests(LiveProcess& process, const Event& event);
  void supersede_stand_ins(std::optional<TestId> innermost);
  bool is_echo(const LiveProcess& process, const std::string& name) const;
  bool admit(LiveProcess& process, const TestBoundary& boundary);
  void add_runner_facts(Facts& facts) const;

  bool is_timed(TestId test) const;
  void become_worker(LiveProcess& process);
  void charge_worker(const LiveProcess& process, Bytes change);
  void leave_worker(const LiveProcess& process);

  void note_helper(LiveProcess& process);
  void orphan_children(const LiveProcess& parent);
  bool is_or_descends_from(const LiveProcess& process, bool LiveProcess::*mark) const;
  void add_survivors(Facts& facts) const;

  void move(LiveProcess& process, const Levels& levels, const Event& event, bool is_step);
  void update_footprint(LiveProcess& process, const Event& event, bool is_step,
                        const std::function<void(Footprint&)>& update);
  void use(LiveProcess& process, const Usage& usage, const Event& event);
  void charge(const LiveProcess& process, const Movement& change, const Event& event, bool is_step);

  void on(const Event& event, const Forked& forked);
  void on(const Event& event, const Adopted& adopted);
  void on(const Event& event, const MemoryKill& kill);
  void on(const Event&, const TestTableFull&) { tests_.mark_full(); }
  void on(const Event&, const ContainerStarted& started);
  template <typename What>
  void on(const Event& event, const What& what);
  void on(LiveProcess& process, const Event& event, const Executed& executed);
  void on(LiveProcess& process, const Event& event, const Exited& exited);
  void on(LiveProcess& process, const Event& event, const ThreadStarted& started);
  void on(LiveProcess& process, const Event& event, const ThreadEnded& ended);
  void on(LiveProcess& process, const Event& event, const ThreadWoke& woke);
  void on(LiveProcess& process, const Event& event, const Renamed& renamed);
  void on(LiveProcess& process, const Event& event, const LevelsMoved& moved);
  void on(LiveProcess& process, const Event& event, const MemoryTaken& taken);
  void on(LiveProcess& process, const Event& event, const MemoryRemapped& remapped);
  void on(LiveProcess& process, const Event& event, const HandleSeen& seen);
  void on(LiveProcess& process, const Event& event, const HandleGone& gone);
  void on(LiveProcess& process, const Event& event, const Zombies& zombies);
  void on(LiveProcess& process, const Event& event, const Boundary& boundary);
  void on(LiveProcess& process, const Event& event, const SharedObjectCreated& created);
  void on(LiveProcess& process, const Event& event, const LimitHit& hit);
  void on(LiveProcess& process, const Event& event, const UsageRead& read);
  void on(LiveProcess& process, const Event& event, const SharingMeasured& sharing);

  Run run_;
  Nanos started_;
  TestTable tests_;
  std::unordered_map<int, LiveProcess> live_;
  ProcessId next_process_id_ = 0;
  std::vector<Process> ended_;
  std::vector<HostRecord> hosts_;
  std::set<TestId> whole_runners_;
  std::map<TestId, bool> stand_ins_;  // files, packages and processes; true once a test inside is seen
  Repeats repeats_;
  WorkerTable workers_;
  std::vector<Death> deaths_;
  std::vector<SharedObject> shared_objects_;
  std::set<std::string> started_containers_;
  PeakTimeline timeline_;
  std::optional<Nanos> last_announcement_at_;
  Bytes memory_bytes_ = 0;
  Bytes shmem_bytes_ = 0;  // as each process counts it, shared or not
  std::int64_t handles_ = 0;
};

}  // namespace leakwatch
