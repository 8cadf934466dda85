#pragma once

#include <deque>
#include <map>
#include <memory>

#include "basic/followed_process.h"
#include "basic/marker_message.h"
#include "basic/orphans.h"
#include "kernel/readiness.h"
#include "model/result.h"

namespace leakwatch {

// One run's processes, as /proc shows them. Each look turns what has changed into the events that the probes
// would have sent. The command's parent is a subreaper, so no descendant can leave the tree.
class ProcessTree {
 public:
  // Each process's end is added to `readiness`, with its negated pid as its key.
  ProcessTree(RunKey run, const Readiness& readiness, std::deque<Event>& events);

  // The command must not have started anything yet.
  Result<> adopt(int root_pid);

  // Every process, with its descriptors counted.
  void look_at_all();
  // A process and its descendants.
  void look_at(int pid);
  // Looks at a process that waits for its marker to be answered, and tells of the boundary.
  void take_boundary(int sender_pid, MarkerMessage marker);

  FollowedProcess* find(int pid);
  bool is_subreaper(int pid) const { return subreaper_.process && subreaper_.process->pid() == pid; }
  // The sockets that markers come through, by the inodes of their senders' ends.
  DescriptorTable::Inodes& marker_sockets() { return marker_sockets_; }
  Losses& losses() { return losses_; }
  const Losses& losses() const { return losses_; }

  struct Totals {
    Bytes memory_bytes = 0;
    std::int64_t handles = 0;
    int last_to_grow = 0;
  };
  // As KernelCeilings counts them.
  Totals totals() const;

 private:
  struct Member {
    std::unique_ptr<FollowedProcess> process;
    std::string program;
    std::set<int> children;
    std::set<int> ended_children;  // that it has not waited for; of the subreaper, also those of no run
    std::set<int> reported_zombies;
    Levels reported;
    std::int64_t newest_pid = 0;  // of the host, when its children were last listed
    int looks_since_a_fork = 0;
    int running_tests = 0;
    bool has_had_boundary = false;
    bool replaced_test_host = false;
  };

  // What one look has yet to do.
  struct Look {
    bool is_thorough = false;
    std::int64_t newest_pid = 0;
    std::vector<int> to_visit;
    std::set<int> visited;
    std::vector<int> ended;
  };

  void look(std::vector<int> tops, bool is_thorough);
  void visit_all(Look& look);
  void visit(Member& member, Look& look);
  std::vector<int> new_children_of(Member& member, const Look& look);
  void add(std::unique_ptr<FollowedProcess> process, int parent_pid, Look& look);
  std::unique_ptr<FollowedProcess> follow(int pid);
  void adopt_orphans(Look& look);
  void report_program(Member& member);
  void report_levels(Member& member);
  void remove(int pid);
  void report_holdings(Member& member);
  void emit(int pid, int tid, Event::What what);

  RunKey run_;
  const Readiness& readiness_;
  std::deque<Event>& events_;
  std::vector<std::string_view> variables_;  // that runners name their tests by
  PolledFile newest_pid_{"/proc/sys/kernel/ns_last_pid"};
  ChildrenByCensus children_by_census_;
  Member subreaper_;
  std::map<int, Member> members_;
  DescriptorTable::Inodes marker_sockets_;
  Losses losses_;
  int last_to_grow_ = 0;
};

}  // namespace leakwatch
