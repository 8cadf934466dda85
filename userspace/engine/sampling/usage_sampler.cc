#include "engine/sampling/usage_sampler.h"

namespace leakwatch {

void UsageSampler::on_tick(Nanos now) {
  if (now < next_at_ || runs_.empty()) return;
  next_at_ = now + 1s;
  const std::vector<CensusRow> rows = census_.rows(500ms);  // a copy: an observer may take a new census
  for (const CensusRow& row : rows) {
    const WatchedRun* run = runs_.find(row.run);
    const LiveProcess* process = run ? run->state().find_process(row.pid) : nullptr;
    if (process && process->record.born_ns == row.born_ns)
      runs_.publish({now, row.run, row.pid, row.pid, UsageRead{row.usage}});
  }
  for (const WatchedRun& run : runs_.all()) {
    if (runs_.count_losses(run)) end_vanished(run, now);
  }
}

void UsageSampler::end_vanished(const WatchedRun& run, Nanos now) {
  std::vector<int> vanished;
  for (const auto& [pid, process] : run.state().processes()) {
    if (tracker_.has_ended(pid)) vanished.push_back(pid);
  }
  runs_.drain();  // their exits may only be late
  for (const int pid : vanished) {
    if (run.state().find_process(pid))
      runs_.publish({now, run.key(), pid, pid, Exited{.ending = {EndingKind::exited}}});
  }
}

}  // namespace leakwatch
