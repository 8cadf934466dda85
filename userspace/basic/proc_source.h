#pragma once

#include "basic/marker_server.h"
#include "basic/process_tree.h"
#include "model/process_control.h"
#include "model/source.h"

namespace leakwatch {

// The source of basic mode, which needs no privilege. It watches one run, whose processes send their markers
// to a socket and wait while it reads /proc. Between markers it looks at intervals. Use it from one thread.
class ProcSource : public ProcessTracker {
 public:
  static Result<std::unique_ptr<ProcSource>> open(const std::string& marker_socket);

  // Readable when drain() has work.
  int urgent_fd() const { return readiness_.fd(); }
  void drain(const Sink& sink) override;

  std::string_view mode() const override { return kBasicMode; }
  Result<> open_run(RunKey run) override;
  void close_run(RunKey run) override;
  Result<> adopt(RunKey run, const Adoption& adoption) override;
  void set_discovering(bool) override {}  // it sees no process outside its run
  Losses losses(RunKey run) const override;
  Result<std::vector<CensusRow>> census() override;
  bool has_ended(int pid) const override;

  // A process that takes the run past them is paused, at the first look that shows it.
  void set_ceilings(const KernelCeilings& ceilings) { ceilings_ = ceilings; }

 private:
  ProcSource();
  void attend(int key);
  void poll();
  void schedule_poll(Nanos delay) const;
  bool take_marker(MarkerServer::Sender& sender, const MarkerMessage& marker);
  void enforce_ceilings();

  Readiness readiness_;
  Fd timer_;
  std::unique_ptr<MarkerServer> server_;
  MarkerServer::Handlers handlers_;
  std::deque<Event> events_;
  RunKey run_ = 0;
  std::optional<ProcessTree> tree_;
  KernelCeilings ceilings_;
  std::uint32_t paused_in_round_ = 0;
  Nanos attended_at_{};
  Nanos was_away_until_{};  // from its markers, for so long that their senders may have given up
  bool draining_ = false;
};

// Whether /proc is there, and is of this process's pid namespace.
Result<> check_proc();

}  // namespace leakwatch
