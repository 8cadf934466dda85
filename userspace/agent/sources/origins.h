#pragma once

#include "agent/executor.h"
#include "engine/run_table.h"
#include "kernel/probes.h"
#include "symbolize/sampled/origin_book.h"
#include "symbolize/sampled/python_finder.h"

namespace leakwatch {

// Gives memory and handles the stacks that took them. On the loop it only files what the probes copied;
// opening binaries and finding Python in them happen on the executor.
class Origins : public Observer, private Annotator {
 public:
  Origins(Probes& probes, const RunTable& runs, Executor& executor, JobOutput& job_output);
  ~Origins() override;

  void on_event(const Event& event, const WatchedRun* run) override;
  void on_run_ending(const WatchedRun& run) override { book_.forget_run(run.key()); }

 private:
  void take_record(std::string_view record) override;
  void annotate(Event& event) override { book_.annotate(event); }

  std::optional<std::uint64_t> program_of(RunKey run, int pid) const;
  JobTag turn_of(RunKey run) const;
  void list_mappings(RunKey run, Identity process);
  void look_for_python(RunKey run, int pid, const MappedCode& code);
  void open_needed_files();

  Probes& probes_;
  const RunTable& runs_;
  Executor& executor_;
  JobOutput& job_output_;
  OriginBook book_;
  PythonFinder pythons_;  // used on the executor alone
};

}  // namespace leakwatch
