#pragma once

#include <memory>
#include <set>
#include <span>

#include "basic/descriptor_table.h"
#include "basic/host_census.h"
#include "basic/proc_text.h"
#include "basic/thread_table.h"
#include "host/polled_file.h"

namespace leakwatch {

// Reads one process's figures from /proc. Its files stay open, so a pid that is used again is not mistaken
// for it.
class FollowedProcess {
 public:
  // Null if it has gone.
  static std::unique_ptr<FollowedProcess> open(int pid);

  int pid() const { return pid_; }
  // Readable once it has ended. It is -1 where the kernel or a sandbox has no pidfd.
  int end_fd() const { return pidfd_.get(); }

  struct Change {
    bool executed = false;
    bool renamed = false;
  };
  // Reads it again. Once it is ending, its figures stay as they last were.
  Change refresh();

  const ProcStat& stat() const { return stat_; }
  const ProcStatus& status() const { return status_; }
  bool has_ended() const { return is_gone_ || stat_.has_ended(); }
  Ending ending() const;
  void pause();

  // The pages and descriptors that came with its fork count for its parent.
  void inherit_from(const Levels& parent);
  void set_handles(int count);
  const Levels& levels() const { return levels_; }
  // As above, after which its peak starts again.
  Levels take_levels();
  // Its counts of descriptors are those of count_change().
  Usage usage() const;
  void count_change(const Event::What& change);

  // `variables` are those of its environment to read.
  Program program(std::span<const std::string_view> variables) const;
  // Zombies too.
  std::vector<int> list_children(ChildrenByCensus& fallback);

  DescriptorTable descriptors;
  ThreadTable threads;

 private:
  explicit FollowedProcess(int pid);
  void read_memory(bool has_new_program);

  int pid_;
  PolledFile stat_file_;
  PolledFile status_file_;
  PolledFile children_file_;  // of its main thread
  Fd pidfd_;
  ProcStat stat_;
  ProcStatus status_;
  std::array<std::uint64_t, 3> layout_{};  // the last that was seen whole
  bool is_gone_ = false;
  Levels levels_;
  Usage handle_usage_;
};

}  // namespace leakwatch
