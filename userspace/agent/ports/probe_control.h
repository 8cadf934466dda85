#pragma once

#include "agent/ports/send_signal.h"
#include "kernel/probes.h"
#include "model/process_control.h"

namespace leakwatch {

// Acts on processes through the probes and through signals.
class ProbeControl : public ProcessControl {
 public:
  explicit ProbeControl(Probes& probes) : probes_(probes) {}

  void set_ceilings(RunKey run, const KernelCeilings& ceilings, const Viewer& authority) override {
    probes_.set_ceilings(run, ceilings, authority);
  }
  void pause_growth(RunKey run, const Viewer& authority) override { probes_.pause_growth(run, authority); }
  void kill_on_activity(RunKey run, const Viewer& authority) override {
    probes_.kill_on_activity(run, authority);
  }
  void capture_output(RunKey run, int pid) override { probes_.capture_output(run, pid); }
  SignalOutcome send(Identity process, int signal, const Viewer& authority) override {
    return send_signal(process, signal, authority);
  }

 private:
  Probes& probes_;
};

}  // namespace leakwatch
