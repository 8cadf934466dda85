#include "engine/live/visibility.h"

#include <algorithm>

#include "engine/live/meters.h"
#include "judge/incident/privacy.h"

namespace leakwatch {
namespace {

void keep_most_pressing_workers(std::vector<RunNow>& runs, std::size_t most) {
  struct Candidate {
    const WorkerNow* worker;
    std::size_t run;
  };
  std::vector<Candidate> candidates;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (std::size_t i = 1; i < runs[run].workers.size(); ++i)
      candidates.push_back({&runs[run].workers[i], run});
  }
  if (candidates.size() <= most) return;
  std::ranges::stable_sort(candidates, [](const Candidate& a, const Candidate& b) {
    return is_more_pressing(*a.worker, *b.worker);
  });
  candidates.erase(candidates.begin(), candidates.begin() + static_cast<std::ptrdiff_t>(most));
  for (const Candidate& dropped : candidates) runs[dropped.run].workers.pop_back();
}

}  // namespace

LiveSnapshot snapshot_for(const LiveSnapshot& whole, const Viewer& viewer,
                          std::optional<std::size_t> most_workers) {
  LiveSnapshot seen{.time = whole.time, .host = whole.host, .outside = whole.outside, .total = whole.total};
  for (const Notice& alert : whole.alerts) seen.alerts.push_back(as_seen_by(alert, viewer));
  for (const RunNow& run : whole.runs) {
    if (is_allowed(viewer, Action::read, run.uid)) {
      seen.runs.push_back(run);
      continue;
    }
    RemainderNow& others = seen.other_users ? *seen.other_users : seen.other_users.emplace();
    others.bytes += run.bytes;
    others.bytes_per_second = others.bytes_per_second.value_or(0) + run.bytes_per_second.value_or(0);
  }
  if (most_workers) keep_most_pressing_workers(seen.runs, *most_workers);
  return seen;
}

}  // namespace leakwatch
