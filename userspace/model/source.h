#pragma once

#include <functional>

#include "model/event.h"
#include "model/mode.h"
#include "model/result.h"

namespace leakwatch {

// Where events come from: the probes, /proc, or a recording.
class EventSource {
 public:
  using Sink = std::function<void(const Event&)>;

  virtual ~EventSource() = default;
  // Hands over the events that wait, in order. It returns even if more keep coming.
  virtual void drain(const Sink& sink) = 0;
};

// Which processes to bring into a run: `pid`, and those of its descendants that have no run.
struct Adoption {
  int pid = 0;
  unsigned owner_uid = 0;       // nothing happens unless `pid` is this user's; 0 accepts anyone's
  bool from_other_run = false;  // take `pid` even if it has a run
};

// A source that follows live processes, and so is told which ones.
class ProcessTracker : public EventSource {
 public:
  virtual std::string_view mode() const { return kKernelMode; }

  virtual Result<> open_run(RunKey run) = 0;
  virtual void close_run(RunKey run) = 0;
  // Each process that joins is reported by an Adopted event.
  virtual Result<> adopt(RunKey run, const Adoption& adoption) = 0;
  // Whether to report every exec on the host, and begin a run wherever pytest starts a test.
  virtual void set_discovering(bool discovering) = 0;

  virtual Losses losses(RunKey run) const = 0;
  virtual std::int64_t losses_outside_runs() const { return 0; }
  // Every process on the host. It never waits for one of them.
  virtual Result<std::vector<CensusRow>> census() = 0;
  virtual bool has_ended(int pid) const = 0;
};

}  // namespace leakwatch
