#include "correlate/worker_table.h"

#include <algorithm>

namespace leakwatch {

void WorkerTable::add(ProcessId id, int pid, std::string program) {
  live_[id].worker = {pid, std::move(program)};
  most_at_once_ = std::max(most_at_once_, live_.size());
}

void WorkerTable::remove(ProcessId id) {
  ended_.insert(live_.extract(id));
  if (ended_.size() > 2 * kMaxListed + at_peak_.size()) drop_smallest_ended();
}

void WorkerTable::drop_smallest_ended() {
  std::vector<std::pair<Bytes, ProcessId>> by_peak;
  for (const auto& [id, entry] : ended_) {
    if (!at_peak_.contains(id)) by_peak.emplace_back(entry.worker.peak_bytes, id);
  }
  std::ranges::sort(by_peak, std::greater());
  for (std::size_t i = kMaxListed; i < by_peak.size(); ++i) ended_.erase(by_peak[i].second);
}

void WorkerTable::grow(ProcessId id, Bytes change) {
  const auto found = live_.find(id);
  if (found == live_.end()) return;
  Entry& entry = found->second;
  entry.bytes += change;
  entry.worker.peak_bytes = std::max(entry.worker.peak_bytes, entry.bytes);
}

void WorkerTable::mark_killed(ProcessId id) {
  if (const auto found = live_.find(id); found != live_.end()) found->second.was_killed = true;
}

void WorkerTable::note_total(Bytes run_bytes, const TestsOf& tests_of) {
  if (live_.empty() || run_bytes < peak_bytes_ + kMiB) return;
  peak_bytes_ = run_bytes;
  at_peak_.clear();
  for (const auto& [id, entry] : live_) at_peak_[id] = {entry.bytes, tests_of(entry.worker.pid)};
}

void WorkerTable::add_to(Report& report) const {
  if (most_at_once_ < 2) return;
  Parallelism parallelism{.workers = static_cast<int>(most_at_once_), .other_bytes = peak_bytes_};
  for (const auto* entries : {&live_, &ended_}) {
    for (const auto& [id, entry] : *entries) {
      Worker& worker = report.workers.emplace_back(entry.worker);
      if (const auto then = at_peak_.find(id); then != at_peak_.end()) {
        worker.bytes_at_run_peak = then->second.bytes;
        worker.tests_at_run_peak = then->second.tests;
        parallelism.other_bytes -= then->second.bytes;
      }
      if (worker.peak_bytes <= parallelism.largest_worker_bytes) continue;
      parallelism.largest_worker_bytes = worker.peak_bytes;
      parallelism.fit_is_upper_bound = entry.was_killed || entries == &live_;
    }
  }
  std::ranges::stable_sort(report.workers, std::greater(), [](const Worker& worker) {
    return std::pair(worker.bytes_at_run_peak.has_value(), worker.peak_bytes);
  });
  report.workers.resize(std::min(report.workers.size(), kMaxListed));
  report.run.parallelism = std::move(parallelism);
}

}  // namespace leakwatch
