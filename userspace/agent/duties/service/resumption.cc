#include "agent/duties/service/resumption.h"

#include <spdlog/spdlog.h>

#include "correlate/earlier.h"
#include "kernel/machine.h"
#include "settings/settings.h"
#include "store/runs.h"

namespace leakwatch {
namespace {

constexpr Nanos kFirstCheckpoint = 1s;
constexpr Nanos kCheckpointInterval = 5s;
constexpr int kRestPerCheckpoint = 100;  // a run of very many tests is saved less often

Report closed_unseen(Report report) {
  Run& run = report.run;
  run.live = false;
  run.partial = true;
  run.user = user_name(run.uid);
  run.gaps.push_back(fmt::format("{} {} into the run, and its end was not seen",
                                 run.boot_id == boot_id() ? "the agent went down" : "the host went down",
                                 format_duration(run.seconds)));
  report.findings = findings_before_gap(std::move(report.findings));
  if (run.verdict == Verdict::leaks) run.verdict = Verdict::suspect;
  return report;
}

}  // namespace

// It waits for the disk, because discovery must not take these runs for new ones.
void Resumption::on_start() {
  for (Checkpoint& checkpoint : agent_.archive.await(load_checkpoints).value_or(std::vector<Checkpoint>())) {
    if (resume(checkpoint)) continue;
    agent_.archive.submit([report = std::move(checkpoint.report)](
                              Database& database) { return save_report(database, closed_unseen(report)); },
                          [](const Result<>& saved) {
                            if (!saved)
                              spdlog::error("an interrupted run was not stored: {}", saved.error().message);
                          });
  }
}

bool Resumption::resume(const Checkpoint& checkpoint) {
  Run description = checkpoint.report.run;
  const auto is_root = [&](const CensusRow& row) {
    return row.pid == checkpoint.root_pid && row.born_ns == checkpoint.root_born_ns;
  };
  if (description.boot_id != boot_id() || std::ranges::none_of(agent_.census(1s), is_root)) return false;

  const double age_seconds = std::max(unix_now() - description.started_at, description.seconds);
  description.live = false;
  description.partial = true;
  description.runners.clear();
  description.gaps.push_back(fmt::format("the agent was down from {} to {} into the run",
                                         format_duration(description.seconds), format_duration(age_seconds)));
  const auto begun = agent_.runs.begin({.description = description,
                                        .root = {.pid = checkpoint.root_pid, .from_other_run = true},
                                        .started = monotonic_now() - from_seconds(age_seconds)});
  if (!begun) return false;
  WatchedRun& run = **begun;
  agent_.drain_events();
  if (!run.state.find_process(run.root_pid) && !run.root_ended_at) {
    agent_.runs.discard(run.key);
    return false;
  }
  run.settings = checkpoint.settings;
  run.settings.guards = under_host(agent_.settings.run, checkpoint.settings).guards;
  for (const auto& duty : agent_.duties()) duty->on_run_settled(run);
  run.witnessed = findings_before_gap(checkpoint.report.findings);
  progress_[run.key].earlier = std::make_shared<const Report>(checkpoint.report);
  spdlog::info("run {} goes on: {}", description.id, description.gaps.back());
  return true;
}

// One at a time, so that a slow disk builds no queue.
void Resumption::on_tick(Nanos now) {
  if (is_saving_) return;
  const WatchedRun* most_overdue = nullptr;
  Nanos earliest = now;
  for (const auto& [key, run] : agent_.runs.all()) {
    const Nanos due = std::max(progress_[key].next_save_at, run->state.started() + kFirstCheckpoint);
    if (due < earliest && run->state.find_process(run->root_pid))
      std::tie(most_overdue, earliest) = std::pair(run.get(), due);
  }
  if (most_overdue) save(*most_overdue, progress_[most_overdue->key]);
}

void Resumption::save(const WatchedRun& run, const Progress& progress) {
  const Nanos began = monotonic_now();
  is_saving_ = true;
  const auto checkpoint = std::make_shared<Checkpoint>(
      Checkpoint{{}, run.settings, run.root_pid, run.state.find_process(run.root_pid)->record.born_ns});
  judge_.submit(
      [checkpoint, judge = agent_.runs.snapshot(run), earlier = progress.earlier] {
        checkpoint->report = judge();
        if (earlier) prepend_earlier(checkpoint->report, *earlier);
        return std::shared_ptr<const Checkpoint>(checkpoint);
      },
      [this, key = run.key, began](const auto& judged) { write(key, judged, began); });
}

void Resumption::write(RunKey key, const std::shared_ptr<const Checkpoint>& checkpoint, Nanos began) {
  // A run that has ended meanwhile has its report, and must not be taken up again.
  is_saving_ = progress_.contains(key);
  if (!is_saving_) return;
  agent_.archive.submit([checkpoint](Database& database) { return save_checkpoint(database, *checkpoint); },
                        [this, key, began, id = checkpoint->report.run.id](const Result<>& saved) {
                          is_saving_ = false;
                          if (saved) spdlog::debug("run {} saved in progress", id);
                          const Nanos now = monotonic_now();
                          const Nanos rest = std::clamp<Nanos>((now - began) * kRestPerCheckpoint,
                                                               kCheckpointInterval, 2min);
                          if (progress_.contains(key)) progress_[key].next_save_at = now + rest;
                        });
}

Duty::Epilogue Resumption::on_run_ending(WatchedRun& run) {
  const auto progress = progress_.extract(run.key);
  if (!progress || !progress.mapped().earlier) return nullptr;
  return [earlier = progress.mapped().earlier](const WatchedRun&, Facts& facts) {
    prepend_earlier(facts, *earlier);
  };
}

}  // namespace leakwatch
