#include "agent/service/checkpoints.h"

#include <spdlog/spdlog.h>

#include "engine/run/resumed.h"
#include "judge/findings/origins.h"
#include "kernel/machine.h"
#include "settings/settings.h"
#include "store/runs.h"

namespace leakwatch {
namespace {

constexpr Nanos kFirstCheckpoint = 1s;
constexpr Nanos kCheckpointInterval = 5s;
constexpr int kRestPerCheckpoint = 100;  // a run of very many tests is saved less often

Checkpoint checkpoint_without_report(const WatchedRun& run) {
  return {{}, run.settings(), run.root_pid(), run.root()->born_ns, run.is_recorded()};
}

// All that is written of one run goes through one queue, so that nothing older overtakes its report.
JobTag in_order_for(const Run& run) { return {JobLane::store, run.uid}; }

void log_unless_saved(const Result<>& saved) {
  if (!saved) spdlog::error("an interrupted run was not stored: {}", saved.error().message);
}

}  // namespace

void Checkpoints::resume_runs() {
  const std::string boot = machine_.boot_id();
  auto interrupted =
      store_.await([&](Database& database) { return load_interrupted_runs(database, boot, settings_.run); });
  if (!interrupted) return spdlog::error("cannot read the runs in progress: {}", interrupted.error().message);
  for (Checkpoint& checkpoint : *interrupted) {
    if (resume(checkpoint)) continue;
    const bool host_went_down = checkpoint.report.run.boot_id != boot;
    Report report = closed_unseen(std::move(checkpoint.report), host_went_down);
    observers_.on_run_judged(report);
    const JobTag tag = in_order_for(report.run);
    store_.submit(
        [unseen = std::move(report)](Database& database) mutable {
          unseen.run.user = user_name(unseen.run.uid);
          return save_report(database, unseen);
        },
        log_unless_saved, tag);
  }
}

bool Checkpoints::resume(Checkpoint& checkpoint) {
  const auto is_root = [&](const CensusRow& row) {
    return row.pid == checkpoint.root_pid && row.born_ns == checkpoint.root_born_ns;
  };
  if (checkpoint.report.run.boot_id != machine_.boot_id() || std::ranges::none_of(census_.rows(1s), is_root))
    return false;

  NewRun wanted{.description = checkpoint.report.run,
                .settings = checkpoint.settings,
                .root = {.pid = checkpoint.root_pid, .from_other_run = true},
                .is_recorded = checkpoint.is_recorded,
                .earlier = checkpoint.report};
  wanted.settings.guards = under_host(settings_.run, checkpoint.settings).guards;
  continue_after_gap(wanted, clock_);
  const WatchedRun* run = runs_.begin(std::move(wanted)).value_or(nullptr);
  if (!run) return false;
  runs_.drain();
  if (!run->root() && !run->has_root_ended()) {
    runs_.end(run->key());
    return false;
  }
  spdlog::info("run {} goes on: {}", run->description().id, run->description().gaps.back());
  return true;
}

RunFinisher::OnFinished Checkpoints::hand_over(const WatchedRun& run) {
  if (!run.root()) return nullptr;
  return [this, checkpoint = checkpoint_without_report(run)](const auto& finished) mutable {
    if (!finished) return;
    checkpoint.report = (*finished)->report;
    store_.submit(
        [saved = std::move(checkpoint)](Database& database) { return save_checkpoint(database, saved); },
        log_unless_saved, in_order_for((*finished)->report.run));
  };
}

// One at a time, so that a slow disk builds no queue.
void Checkpoints::on_tick(Nanos now) {
  if (is_saving_) return;
  const WatchedRun* most_overdue = nullptr;
  Nanos earliest = now;
  for (const WatchedRun& run : runs_.all()) {
    const Nanos due = std::max(next_save_at_[run.key()], run.state().started() + kFirstCheckpoint);
    if (due < earliest && run.root()) std::tie(most_overdue, earliest) = std::pair(&run, due);
  }
  if (most_overdue) save(*most_overdue);
}

void Checkpoints::save(const WatchedRun& run) {
  const Nanos began = clock_.now();
  runs_.count_losses(run);
  is_saving_ = executor_.submit(
      {JobLane::judge},
      [checkpoint = checkpoint_without_report(run), evidence = run.evidence(began)]() mutable {
        checkpoint.report = judge_evidence(std::move(evidence));
        attach_stacks(checkpoint.report, {});
        return std::move(checkpoint);
      },
      [this, key = run.key(), began](Checkpoint judged) { write(key, std::move(judged), began); });
}

void Checkpoints::write(RunKey key, Checkpoint checkpoint, Nanos began) {
  // A run that has ended meanwhile has its report, and must not be taken up again.
  is_saving_ = next_save_at_.contains(key);
  if (!is_saving_) return;
  const JobTag tag = in_order_for(checkpoint.report.run);
  const auto on_saved = [this, key, began, id = checkpoint.report.run.id](const Result<>& saved) {
    is_saving_ = false;
    if (saved) spdlog::debug("run {} saved in progress", id);
    const Nanos now = clock_.now();
    const Nanos rest = std::clamp<Nanos>((now - began) * kRestPerCheckpoint, kCheckpointInterval, 2min);
    if (next_save_at_.contains(key)) next_save_at_[key] = now + rest;
  };
  store_.submit(
      [saved = std::move(checkpoint)](Database& database) { return save_checkpoint(database, saved); },
      on_saved, tag);
}

}  // namespace leakwatch
