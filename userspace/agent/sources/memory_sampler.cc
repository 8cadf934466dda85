#include "agent/sources/memory_sampler.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "kernel/machine.h"

namespace leakwatch {
namespace {

constexpr Nanos kPlacementLasts = 1s;
constexpr Nanos kPatienceForCgroups = 400ms;
constexpr std::size_t kProcessesPlaced = 4;  // of each run, besides its first

// A run may have put its larger processes in cgroups of their own.
std::vector<int> pids_to_place(const WatchedRun& run) {
  std::vector<std::pair<Bytes, int>> by_size;
  for (const auto& [pid, process] : run.state().processes())
    by_size.emplace_back(process.footprint.bytes(), pid);
  std::ranges::sort(by_size, std::greater{});
  std::vector<int> pids{run.root_pid()};
  for (std::size_t i = 0; i < std::min(by_size.size(), kProcessesPlaced); ++i) {
    if (by_size[i].second != run.root_pid()) pids.push_back(by_size[i].second);
  }
  return pids;
}

}  // namespace

MemorySampler::MemorySampler(RunTable& runs, Executor& executor, const Clock& clock)
    : runs_(runs), executor_(executor), clock_(clock) {
  if (!host_) spdlog::error("there will be no memory alerts: {}", host_.error().message);
}

void MemorySampler::on_event(const Event& event, const WatchedRun*) {
  if (std::holds_alternative<RunBegan>(event.what)) place_at_ = {};
}

void MemorySampler::on_tick(Nanos now) {
  if (!host_) return;
  const bool places_runs = now >= place_at_ && (is_placed_ || !runs_.empty());
  const bool host_is_overdue = asked_at_ && now - *asked_at_ > kPatienceForCgroups;
  if (!has_limited_cgroups_ || host_is_overdue) publish({host_->read(now)});
  if (!asked_at_ && (has_limited_cgroups_ || places_runs)) sample_cgroups(now, places_runs);
}

void MemorySampler::sample_cgroups(Nanos now, bool places_runs) {
  std::optional<PidsByRun> pids;
  if (places_runs) {
    place_at_ = now + kPlacementLasts;
    is_placed_ = !runs_.empty();
    pids.emplace();
    for (const WatchedRun& run : runs_.all()) (*pids)[run.key()] = pids_to_place(run);
  }
  const auto sample = [this, pids] {
    if (pids) cgroups_.place_runs(*pids);
    return cgroups_.sample();
  };
  const auto take = [this](MemorySampled sampled) {
    asked_at_.reset();
    const bool had_any = std::exchange(has_limited_cgroups_, sampled.cgroups && !sampled.cgroups->empty());
    if (!sampled.cgroups || (!had_any && !has_limited_cgroups_)) return;
    if (sampled.host.sample.time < published_at_) sampled.host = host_->read(clock_.now());
    publish(std::move(sampled));
  };
  if (executor_.submit({JobLane::cgroups}, sample, take)) asked_at_ = now;
}

void MemorySampler::publish(MemorySampled sampled) {
  published_at_ = sampled.host.sample.time;
  runs_.publish({.time = published_at_, .what = std::move(sampled)});
}

void MemorySampler::CgroupSampler::place_runs(const PidsByRun& pids) {
  std::map<std::string, Watched> known = std::exchange(cgroups_, {});
  for (const auto& [run, of_run] : pids) {
    for (const int pid : of_run) {
      for (const Cgroup& group : tree_.above(pid)) {
        // Another may have been made under the same name.
        if (auto before = known.extract(group.path); before && !before.mapped().reader.is_gone()) {
          before.mapped().runs.clear();
          cgroups_.insert(std::move(before));
        }
        if (!cgroups_.contains(group.path)) cgroups_.emplace(group.path, Watched{CgroupMemoryReader(group)});
        cgroups_.at(group.path).runs.insert(run);
      }
    }
  }
}

MemorySampled MemorySampler::CgroupSampler::sample() {
  if (!host_) return {};
  MemorySampled sampled{host_->read(monotonic_now()), std::vector<CgroupSample>()};
  for (auto& [path, group] : cgroups_) {
    if (const auto sample = group.reader.read(sampled.host.sample))
      sampled.cgroups->push_back({path, *sample, group.runs});
  }
  return sampled;
}

}  // namespace leakwatch
