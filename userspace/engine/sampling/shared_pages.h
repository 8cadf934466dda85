#pragma once

#include "engine/run_table.h"

namespace leakwatch {

// Asks for measurements of what counters cannot show: the pages that a fork has copied since, and shared
// memory that several processes of a run have mapped.
class SharedPages : public Observer {
 public:
  SharedPages(RunTable& runs, HostReader& reader, const Clock& clock)
      : runs_(runs), reader_(reader), clock_(clock) {}

  void on_tick(Nanos now) override;

  // Measures one run's shared memory out of turn. `then` is called once the run has the result.
  void measure_now(const WatchedRun& run, std::function<void()> then);

 private:
  struct Subject {
    RunKey run = 0;
    int pid = 0;
    ProcessId id = 0;
  };

  void measure(std::vector<Subject> due, std::function<void()> then);
  void publish(std::vector<Subject> subjects, const HostReader::ByPid<SharingMeasured>& measured);

  RunTable& runs_;
  HostReader& reader_;
  const Clock& clock_;
  Nanos next_at_{};
};

}  // namespace leakwatch
