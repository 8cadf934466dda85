#pragma once

#include "model/access.h"
#include "model/event.h"
#include "model/identity.h"

namespace leakwatch {

// When a process that grows is paused. They are held against totals that count shared memory once for
// each process that maps it.
struct KernelCeilings {
  std::optional<Bytes> memory_bytes;
  std::optional<std::int64_t> handles;
  std::uint32_t round = 1;  // a process is paused once in each
};

enum class SignalOutcome { sent, gone, denied };

// What guards do to a run's processes. Each call spares the processes that `authority` may not signal.
class ProcessControl {
 public:
  virtual ~ProcessControl() = default;

  virtual void set_ceilings(RunKey run, const KernelCeilings& ceilings, const Viewer& authority) = 0;
  // From now on, any of its processes that grows is paused.
  virtual void pause_growth(RunKey run, const Viewer& authority) = 0;
  // From now on, any that forks, or opens or maps something, is killed.
  virtual void kill_on_activity(RunKey run, const Viewer& authority) = 0;
  // Makes a Boundary of all that this process prints, until it is called with 0.
  virtual void capture_output(RunKey run, int pid) = 0;
  // Signal 0 only asks.
  virtual SignalOutcome send(Identity process, int signal, const Viewer& authority) = 0;
};

}  // namespace leakwatch
