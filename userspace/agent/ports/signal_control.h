#pragma once

#include "agent/ports/send_signal.h"
#include "basic/proc_source.h"
#include "model/process_control.h"

namespace leakwatch {

// Acts on processes through signals alone, as basic mode must. What only probes can do is left undone: the
// guards then rely on their sweeps of the run's processes.
class SignalControl : public ProcessControl {
 public:
  explicit SignalControl(ProcSource& source) : source_(source) {}

  void set_ceilings(RunKey, const KernelCeilings& ceilings, const Viewer&) override {
    source_.set_ceilings(ceilings);
  }
  void pause_growth(RunKey, const Viewer&) override {}
  void kill_on_activity(RunKey, const Viewer&) override {}
  void capture_output(RunKey, int) override {}
  SignalOutcome send(Identity process, int signal, const Viewer& authority) override {
    return send_signal(process, signal, authority);
  }

 private:
  ProcSource& source_;
};

}  // namespace leakwatch
