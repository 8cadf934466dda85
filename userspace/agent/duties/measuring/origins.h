#pragma once

#include "agent/agent.h"
#include "symbolize/sampled/origin_book.h"
#include "symbolize/sampled/python_finder.h"

namespace leakwatch {

// Gives memory and handles the stacks that took them. On the loop it only files what the probes
// copied; opening binaries, finding Python in them and naming frames all happen off it.
class Origins : public Duty, private Annotator {
 public:
  explicit Origins(Agent& agent);
  ~Origins() override;

  // The code that took what a process holds now, heaviest first. `then` is called within a few seconds.
  void name_memory(const LiveProcess& process, std::function<void(std::vector<Stack>)> then);

  void on_event(const Event& event, WatchedRun* run) override;
  Epilogue on_run_ending(WatchedRun& run) override;

 private:
  void take_record(std::string_view record) override;
  void annotate(Event& event) override { book_.annotate(event); }

  void list_mappings(RunKey run, Identity process);
  void look_for_python(int pid, const MappedCode& code);
  void open_needed_files();

  Agent& agent_;
  OriginBook book_;
  PythonFinder pythons_;  // used on the worker alone
  Worker worker_;
};

}  // namespace leakwatch
