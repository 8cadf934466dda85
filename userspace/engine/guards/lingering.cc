#include "engine/guards/lingering.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <csignal>

#include "engine/guards/linger_finding.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr Nanos kLongestBetweenReadings = 1s;
constexpr Nanos kShortestBetweenReadings = 200ms;
constexpr Nanos kPatienceForReading = 2s;
constexpr Nanos kPatienceForStop = 8s;

std::optional<Nanos> linger_limit(const WatchedRun& run) {
  const auto seconds = run.settings().guards.linger_seconds;
  return seconds ? std::optional(from_seconds(*seconds)) : std::nullopt;
}

Nanos reading_interval(const WatchedRun& run) {
  return std::clamp(linger_limit(run).value_or(Lingering::kNoticeAfter) / 4, kShortestBetweenReadings,
                    kLongestBetweenReadings);
}

bool was_interrupted(const WatchedRun& run) {
  const int signal = run.description().exit_status.value_or(0) - 128;
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
}

// Nobody waits for a job that was cancelled.
std::optional<Nanos> limit_on_output_holders(const WatchedRun& run) {
  return run.settings().guards.dry_run || was_interrupted(run) ? std::nullopt : linger_limit(run);
}

std::string line_for(const Finding& finding) {
  return finding.tests.empty() ? finding.what
                               : fmt::format("{} (left by {}{})", finding.what,
                                             finding.one_of ? "a test such as " : "", finding.tests.front());
}

}  // namespace

void Lingering::on_event(const Event& event, const WatchedRun* run) {
  if (!run) return;
  if (std::holds_alternative<RunBegan>(event.what)) {
    reader_.read_waits({event.pid}, [this, key = run->key()](const WaitsByPid& waits) {
      if (runs_.find(key) && !waits.empty()) watches_[key].output = waits.begin()->second.output;
    });
  }
  // A script's commands may be too short for any tick to see.
  if (!std::holds_alternative<Forked>(event.what) || !run->state().tests().last_ended_seconds()) return;
  const LiveProcess* child = run->state().find_process(event.pid);
  if (!child || !is_later_step(run->state(), *child)) return;
  Watch& watch = watches_[run->key()];
  watch.idle_since = std::max(watch.idle_since, event.time);
}

void Lingering::on_tick(Nanos now) {
  for (const WatchedRun& run : runs_.all()) {
    const RunState& state = run.state();
    if (run.has_root_ended() || stopper_.is_stopping(run.key()) || !is_after_tests(state)) continue;
    Watch& watch = watches_[run.key()];
    if (watch.last_test_seconds != state.tests().last_ended_seconds()) restart(run, watch);
    if (watch.has_breached || watch.is_reading || now - watch.read_at < reading_interval(run)) continue;

    if (std::ranges::any_of(state.processes(),
                            [&](const auto& entry) { return is_later_step(state, entry.second); })) {
      watch.idle_since = watch.read_at = now;
      watch.reading.clear();
    } else if (!watch.finding || linger_limit(run)) {
      read(run, watch, &Lingering::on_idle_reading);
    }
  }
}

void Lingering::restart(const WatchedRun& run, Watch& watch) {
  excuse(run, watch, "More tests ran after that wait.");
  watch.last_test_seconds = run.state().tests().last_ended_seconds();
  watch.read_at = watch.explained_since =
      run.state().started() + from_seconds(watch.last_test_seconds.value_or(0));
  watch.idle_since = std::max(watch.idle_since, watch.read_at);
  watch.reading.clear();
  watch.has_breached = false;
}

void Lingering::read(const WatchedRun& run, Watch& watch, OnReading then) {
  watch.is_reading = true;
  reader_.read_waits(pids_to_inspect(run), [this, then, key = run.key()](const WaitsByPid& waits) {
    const WatchedRun* same = runs_.find(key);
    if (!same) return;
    Watch& its_watch = watches_[key];
    its_watch.is_reading = false;
    if (!stopper_.is_stopping(key)) (this->*then)(*same, its_watch, waits);
    its_watch.reading = waits;
    its_watch.read_at = clock_.now();
  });
}

void Lingering::on_idle_reading(const WatchedRun& run, Watch& watch, const WaitsByPid& waits) {
  const RunState& state = run.state();
  const Nanos now = clock_.now();
  if (run.has_root_ended() || !is_after_tests(state) ||
      watch.last_test_seconds != state.tests().last_ended_seconds())
    return;
  if (waits.empty() || has_worked(run, watch.reading, waits, now - watch.read_at)) watch.idle_since = now;
  if (watch.reading.empty() || is_inconclusive(run, waits)) return;

  const auto wait = find_exit_wait(run, waits);
  if (!wait) {
    watch.idle_since = now;
    return;
  }
  const bool is_explained = wait->kind != ExitWait::Kind::unexplained;
  if (!is_explained) watch.explained_since = now;
  const Nanos idle = now - watch.idle_since;
  const auto has_passed = [&](Nanos limit) {
    return idle / kLimitsForUnexplained >= limit ||
           (is_explained && std::min(idle, now - watch.explained_since) >= limit);
  };

  if (const auto limit = linger_limit(run); limit && has_passed(*limit)) {
    stop(run, watch, *wait, linger_finding(state, *wait, idle));
  } else if (!watch.finding && has_passed(kNoticeAfter)) {
    Finding finding = linger_finding(state, *wait, idle);
    job_output_.tell(run.key(),
                     fmt::format("still waiting after {}: {}{}", format_duration(to_seconds(idle)),
                                 line_for(finding), limit ? "" : ". --linger DURATION would stop the run"));
    report(run, watch, std::move(finding));
  }
}

bool Lingering::may_finish(const WatchedRun& run) {
  Watch& watch = watches_[run.key()];
  const Nanos now = clock_.now();
  if (watch.output.empty() || !run.state().tests().last_ended_seconds()) return true;
  if (!watch.ended_at) {
    if (stopper_.is_stopping(run.key())) return true;
    watch.ended_at = now;
    watch.finding.reset();
    watch.read_at = {};
  }
  const Nanos waited = now - *watch.ended_at;
  const auto limit = limit_on_output_holders(run);
  if (stopper_.is_stopping(run.key())) return waited > limit.value_or(0s) + kPatienceForStop;
  if (watch.is_output_held && !(*watch.is_output_held && limit)) return true;
  if (waited > limit.value_or(0s) + kPatienceForReading + kLongestBetweenReadings) return true;
  if (!watch.is_reading && now - watch.read_at >= reading_interval(run))
    read(run, watch, &Lingering::on_final_reading);
  return false;
}

bool Lingering::is_waiting_for_output(const WatchedRun& run) const {
  const auto watch = watches_.find(run.key());
  return watch != watches_.end() && watch->second.is_output_held.value_or(false) &&
         limit_on_output_holders(run) && !stopper_.is_stopping(run.key()) && !run.state().processes().empty();
}

void Lingering::on_final_reading(const WatchedRun& run, Watch& watch, const WaitsByPid& waits) {
  const auto wait = find_output_holders(run, waits, watch.output);
  watch.is_output_held = wait.has_value();
  if (!wait) return;
  const auto limit = limit_on_output_holders(run);
  Finding finding = linger_finding(run.state(), *wait, 0s);
  if (!limit) return report(run, watch, std::move(finding));
  const Nanos now = clock_.now();
  const Nanos left = *watch.ended_at + *limit - now;
  if (left <= 0s) return stop(run, watch, *wait, std::move(finding));
  if (now < watch.next_reminder_at) return;
  watch.next_reminder_at = now + kNoticeAfter;  // a client gives up on an agent that is silent for a minute
  job_output_.tell(run.key(),
                   fmt::format("waiting up to {}: {}", format_duration(to_seconds(left)), line_for(finding)));
}

void Lingering::report(const WatchedRun& run, Watch& watch, Finding finding) {
  spdlog::warn("run {}: {}", run.description().id, printable(line_for(finding)));
  watch.finding = static_cast<int>(run.guard_findings().size());
  runs_.publish(run, GuardReported{*watch.finding, std::move(finding)});
}

void Lingering::stop(const WatchedRun& run, Watch& watch, const ExitWait& wait, Finding finding) {
  const Guards& host = settings_.run.guards;
  const Guards& guards = run.settings().guards;
  const bool has_stacks = !wait.blockers.empty() && wait.blockers.front().pid != 0;
  const Focus focus =
      has_stacks ? Focus{wait.blockers.front().pid, wait.blockers.front().tid} : Focus{wait.pid, wait.pid};
  watch.has_breached = true;
  stopper_.stop(run, {.reason = std::move(finding),
                      .authority = stopper_.authority_over(
                          run, !host.dry_run && host.linger_seconds == guards.linger_seconds),
                      .focus = focus,
                      .dry_run = guards.dry_run,
                      .is_after_tests = true,
                      .replaces = std::exchange(watch.finding, std::nullopt)});
}

void Lingering::excuse(const WatchedRun& run, Watch& watch, std::string why) {
  const auto index = std::exchange(watch.finding, std::nullopt);
  if (!index) return;
  Finding finding = run.guard_findings().at(*index);
  finding.severity = Severity::note;
  finding.evidence = std::move(why);
  runs_.publish(run, GuardReported{*index, std::move(finding)});
}

}  // namespace leakwatch
