#include "engine/pressure/limit_alerts.h"

#include "engine/run/held_by_test.h"
#include "judge/pressure/wording.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr Nanos kPidsMaxLasts = 500ms;
constexpr std::int64_t kLeastRealDescriptorLimit = 64;  // a lower one was set by a test, on purpose
constexpr std::size_t kLimitSuspects = 16;

std::string limit_alert_key(const WatchedRun& run, LimitKind kind) {
  return fmt::format("{} {}", run.description().id, name_of(kind));
}

// With a process, it is that one's limit on descriptors. Without, it is pids.max.
Notice notice_of_limit(const WatchedRun& run, const Limit& limit, const LiveProcess* process,
                       AlertLevel level) {
  const Run& about = run.description();
  const std::string user = process ? fmt::format("{} (pid {}) on {}", base_name(process->record.program),
                                                 process->record.pid, about.host)
                                   : describe_scope(about.host, limit.cgroup);
  Notice notice{.level = level,
                .trouble = process ? Trouble::handle_limit : Trouble::process_limit,
                .scope = process ? "run " + about.id : limit.cgroup,
                .headline = limit_headline(user, limit),
                .job = about.job};
  const LimitedResource resource = process ? LimitedResource::descriptors : LimitedResource::tasks;
  const auto holders = main_holders(shares_of_limit(run.state(), resource, process), limit);
  for (std::size_t i = 0; i < std::min(holders.size(), kLimitSuspects); ++i) {
    notice.suspects.push_back({.run = about.id,
                               .test = holders[i].test,
                               .pid = process ? process->record.pid : run.root_pid(),
                               .uid = about.uid});
  }
  // Even with no test to name, the alert is this run's and nobody else's to see.
  if (holders.empty())
    notice.suspects.push_back(
        {.run = about.id, .pid = run.root_pid(), .command = about.command, .uid = about.uid});
  notice.message = alert_message(notice.headline, describe_holders(holders), about.job);
  return notice;
}

}  // namespace

void LimitAlerts::on_event(const Event& event, const WatchedRun* run) {
  const auto* hit = std::get_if<LimitHit>(&event.what);
  if (!hit || !run) return;
  const LimitedResource resource = resource_behind(*hit);
  if (resource == LimitedResource::descriptors) return check_descriptors(*run, event.time);
  read_limit(*run, resource, event.pid);
}

// The process may have ended by the time of the reading. The run's first one, or the last reading of
// pids.max, then stands in.
void LimitAlerts::read_limit(const WatchedRun& run, LimitedResource resource, int pid) {
  RunLimits& limits = limits_[run.key()];
  if (!limits.being_read.insert(resource).second) return;
  if (resource == LimitedResource::tasks && limits.pids_max &&
      std::ranges::count(run.refused_calls().without_limit(), resource) > 0)
    runs_.publish(run, LimitRead{resource, *limits.pids_max});
  reader_.read_limit(resource, {pid, run.root_pid()},
                     [this, key = run.key(), resource](const std::optional<Limit>& limit) {
                       const WatchedRun* still_open = runs_.find(key);
                       if (!still_open) return;
                       limits_[key].being_read.erase(resource);
                       if (limit) note_limit(*still_open, resource, *limit);
                     });
}

void LimitAlerts::note_limit(const WatchedRun& run, LimitedResource resource, Limit limit) {
  limit.used = limit.most;
  runs_.publish(run, LimitRead{resource, limit});
  if (limit.kind == LimitKind::pids_max) follow(run, limits_[run.key()].tasks, limit, nullptr, clock_.now());
}

void LimitAlerts::on_tick(Nanos now) {
  for (const WatchedRun& run : runs_.all()) check_descriptors(run, now);
  if (!runs_.empty() && now >= read_pids_max_at_) read_pids_max(now);
}

void LimitAlerts::on_run_ending(const WatchedRun& run) {
  limits_.erase(run.key());
  for (const LimitKind kind : {LimitKind::descriptors, LimitKind::pids_max}) {
    alerts_.resolve(limit_alert_key(run, kind),
                    fmt::format("run {}, which was near {}, has ended", run.description().id, name_of(kind)),
                    {});
  }
}

void LimitAlerts::check_descriptors(const WatchedRun& run, Nanos now) {
  const LiveProcess* fullest = nullptr;
  Limit tightest{LimitKind::descriptors, 1, 0};
  for (const auto& [pid, process] : run.state().processes()) {
    const Limit limit = descriptor_limit(process.footprint.levels());
    if (limit.most < kLeastRealDescriptorLimit || limit_fullness(limit) <= limit_fullness(tightest)) continue;
    tightest = limit;
    fullest = &process;
  }
  follow(run, limits_[run.key()].descriptors, tightest, fullest, now);
}

void LimitAlerts::read_pids_max(Nanos now) {
  read_pids_max_at_ = Nanos::max();
  std::vector<int> roots;
  for (const WatchedRun& run : runs_.all()) roots.push_back(run.root_pid());
  reader_.read_pids_max(std::move(roots), [this, now](const HostReader::ByPid<Limit>& limits) {
    read_pids_max_at_ = now + kPidsMaxLasts;
    for (const WatchedRun& run : runs_.all()) {
      const auto limit = limits.find(run.root_pid());
      if (limit == limits.end()) continue;
      limits_[run.key()].pids_max = limit->second;
      follow(run, limits_[run.key()].tasks, limit->second, nullptr, clock_.now());
    }
  });
}

void LimitAlerts::follow(const WatchedRun& run, Episode& episode, const Limit& limit,
                         const LiveProcess* process, Nanos now) {
  const EpisodeChange change =
      episode.update(now, settings_.alerts.enabled ? limit_level(limit) : std::nullopt, true);
  if (change == EpisodeChange::none) return;
  const std::string key = limit_alert_key(run, limit.kind);
  if (change == EpisodeChange::resolved) {
    alerts_.resolve(
        key, fmt::format("run {} is no longer near {}", run.description().id, name_of(limit.kind)), {&run});
  } else {
    alerts_.announce(key, notice_of_limit(run, limit, process, *episode.level()), {&run});
  }
}

}  // namespace leakwatch
