#include "agent/duties/pressure/limit_watch.h"

#include <fmt/core.h>

#include "agent/duties/pressure/limit_shares.h"
#include "judge/pressure/wording.h"
#include "kernel/machine.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr Nanos kPidsMaxLasts = 500ms;
constexpr std::int64_t kLeastRealDescriptorLimit = 64;  // a lower one was set by a test, on purpose
constexpr std::size_t kLimitSuspects = 16;

std::string limit_alert_key(const WatchedRun& run, LimitKind kind) {
  return fmt::format("{} {}", run.state.description().id, name_of(kind));
}

Limit descriptor_limit(const Levels& levels) {
  return {LimitKind::descriptors, levels.handle_limit, levels.handles};
}

Notice notice_of_limit(const WatchedRun& run, const Limit& limit, const LiveProcess* process,
                       AlertLevel level) {
  const Run& about = run.state.description();
  const std::string user = process ? fmt::format("{} (pid {}) on {}", base_name(process->record.program),
                                                 process->record.pid, about.host)
                                   : describe_scope(about.host, limit.cgroup);
  Notice notice{.level = level,
                .trouble = process ? Trouble::handle_limit : Trouble::process_limit,
                .scope = process ? "run " + about.id : limit.cgroup,
                .headline = limit_headline(user, limit),
                .job = about.job};
  const auto holders = main_holders(shares_of_limit(run.state, limit.kind, process), limit);
  for (std::size_t i = 0; i < std::min(holders.size(), kLimitSuspects); ++i) {
    notice.suspects.push_back({.run = about.id,
                               .test = holders[i].test,
                               .pid = process ? process->record.pid : run.root_pid,
                               .uid = about.uid});
  }
  // Even with no test to name, the alert is this run's and nobody else's to see.
  if (holders.empty())
    notice.suspects.push_back(
        {.run = about.id, .pid = run.root_pid, .command = about.command, .uid = about.uid});
  notice.message = alert_message(notice.headline, describe_holders(holders), about.job);
  return notice;
}

}  // namespace

LimitWatch::LimitWatch(Agent& agent, Alerts& alerts)
    : agent_(agent), alerts_(alerts), worker_(agent.loop, "limits") {}

void LimitWatch::on_event(const Event& event, WatchedRun* run) {
  const auto* hit = std::get_if<LimitHit>(&event.what);
  const LiveProcess* process = hit && run ? run->state.find_process(event.pid) : nullptr;
  const auto limit = process ? limit_behind(*hit, *run, *process) : std::nullopt;
  if (!limit) return;

  RunLimits& limits = runs_[run->key];
  auto refusals = limits.refusals.find(limit->kind);
  if (refusals == limits.refusals.end()) {
    refusals = limits.refusals
                   .emplace(limit->kind, Refusals(*limit, shares_of_limit(run->state, limit->kind, process)))
                   .first;
  }
  const std::vector<TestId> tests = run->state.tests_behind(*process);
  refusals->second.note(tests.size() == 1 ? std::optional(run->state.tests()[tests.front()].name)
                                          : std::nullopt);
  if (limit->kind == LimitKind::descriptors) check_descriptors(*run, event.time);
  if (limit->kind == LimitKind::pids_max) follow(*run, limits.tasks, *limit, nullptr, event.time);
}

// The error alone misleads: EMFILE is also how the limit on inotify instances shows.
std::optional<Limit> LimitWatch::limit_behind(const LimitHit& hit, const WatchedRun& run,
                                              const LiveProcess& process) {
  if (hit.call == LimitedCall::fork) {
    // The process may have ended by now. The run's first one, or the last reading, then stands in.
    auto limit = reader_.fork_limit(process.record.pid);
    if (!limit) limit = reader_.fork_limit(run.root_pid);
    if (!limit) limit = runs_[run.key].pids_max;
    if (limit) limit->used = limit->most;
    return limit;
  }
  if (hit.call == LimitedCall::inotify_watch) return reader_.inotify_watches();
  if (hit.error == ENFILE) return reader_.host_files();
  const bool table_has_room = hit.levels.handles < hit.levels.handle_limit;
  return hit.call == LimitedCall::inotify_init && table_has_room ? reader_.inotify_instances()
                                                                 : descriptor_limit(hit.levels);
}

void LimitWatch::on_tick(Nanos now) {
  for (const auto& [key, run] : agent_.runs.all()) check_descriptors(*run, now);
  read_pids_max(now);
}

Duty::Epilogue LimitWatch::on_run_ending(WatchedRun& run) {
  const auto limits = runs_.extract(run.key);
  if (!limits) return nullptr;
  for (const auto& [kind, refusals] : limits.mapped().refusals) run.witnessed.push_back(refusals.finding());
  for (const LimitKind kind : {LimitKind::descriptors, LimitKind::pids_max}) {
    alerts_.resolve(
        limit_alert_key(run, kind),
        fmt::format("run {}, which was near {}, has ended", run.state.description().id, name_of(kind)), {});
  }
  return nullptr;
}

void LimitWatch::check_descriptors(WatchedRun& run, Nanos now) {
  const LiveProcess* fullest = nullptr;
  Limit tightest{LimitKind::descriptors, 1, 0};
  for (const auto& [pid, process] : run.state.processes()) {
    const Limit limit = descriptor_limit(process.footprint.levels());
    if (limit.most < kLeastRealDescriptorLimit || limit_fullness(limit) <= limit_fullness(tightest)) continue;
    tightest = limit;
    fullest = &process;
  }
  follow(run, runs_[run.key].descriptors, tightest, fullest, now);
}

void LimitWatch::read_pids_max(Nanos now) {
  if (agent_.runs.all().empty() || now - read_at_ < kPidsMaxLasts || worker_.backlog() > 0) return;
  read_at_ = now;
  std::map<RunKey, int> roots;
  for (const auto& [key, run] : agent_.runs.all()) roots[key] = run->root_pid;
  worker_.submit(
      [this, roots = std::move(roots)] {
        std::map<RunKey, std::optional<Limit>> limits;
        for (const auto& [key, pid] : roots) limits[key] = reader_.tightest_pids_max(pid);
        return limits;
      },
      [this](const std::map<RunKey, std::optional<Limit>>& limits) {
        for (const auto& [key, limit] : limits) {
          WatchedRun* run = agent_.runs.find(key);
          if (!run || !limit) continue;
          runs_[key].pids_max = limit;
          follow(*run, runs_[key].tasks, *limit, nullptr, monotonic_now());
        }
      });
}

void LimitWatch::follow(WatchedRun& run, Episode& episode, const Limit& limit, const LiveProcess* process,
                        Nanos now) {
  const EpisodeChange change =
      episode.update(now, agent_.settings.alerts.enabled ? limit_level(limit) : std::nullopt, true);
  if (change == EpisodeChange::none) return;
  const std::string key = limit_alert_key(run, limit.kind);
  if (change == EpisodeChange::resolved) {
    alerts_.resolve(
        key, fmt::format("run {} is no longer near {}", run.state.description().id, name_of(limit.kind)),
        {&run});
  } else {
    alerts_.announce(key, notice_of_limit(run, limit, process, *episode.level()), {&run});
  }
}

}  // namespace leakwatch
