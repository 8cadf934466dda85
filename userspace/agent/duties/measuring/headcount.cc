#include "agent/duties/measuring/headcount.h"

#include "kernel/machine.h"

namespace leakwatch {

void Headcount::on_tick(Nanos now) {
  if (now < next_at_ || agent_.runs.all().empty()) return;
  next_at_ = now + 1s;
  const std::vector<CensusRow> rows = agent_.census(500ms);
  for (const CensusRow& row : rows) {
    const WatchedRun* run = agent_.runs.find(row.run);
    const LiveProcess* process = run ? run->state.find_process(row.pid) : nullptr;
    if (process && process->record.born_ns == row.born_ns) {
      agent_.publish({now, row.run, row.pid, row.pid, UsageRead{row.usage}});
    }
  }
  for (const auto& [key, run] : agent_.runs.all()) {
    if (!agent_.probes.losses(key).empty()) end_vanished(*run, now);
  }
}

void Headcount::end_vanished(const WatchedRun& run, Nanos now) {
  std::vector<int> vanished;
  for (const auto& [pid, process] : run.state.processes()) {
    if (has_ended(pid)) vanished.push_back(pid);
  }
  agent_.drain_events();  // their exits may only be late
  for (const int pid : vanished) {
    if (run.state.find_process(pid))
      agent_.publish({now, run.key, pid, pid, Exited{.ending = {EndingKind::exited}}});
  }
}

}  // namespace leakwatch
