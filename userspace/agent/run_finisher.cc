#include "agent/run_finisher.h"

#include <spdlog/spdlog.h>

#include "judge/findings/origins.h"
#include "kernel/machine.h"
#include "model/batches.h"
#include "model/text.h"
#include "store/runs.h"
#include "symbolize/sampled/naming.h"

namespace leakwatch {
namespace {

constexpr Nanos kNamingLimit = 10s;
// A child that ends when its input closes, or on the same Ctrl-C, has not outlived the run.
constexpr Nanos kGraceForChildren = 300ms;
constexpr Nanos kLookForChildrenEvery = 10ms;

}  // namespace

bool RunFinisher::is_due(const WatchedRun& run) const {
  return run.has_root_ended() && (released_.contains(run.key()) || !clients_.client_of(run.key()));
}

bool RunFinisher::is_finishing(const Viewer& viewer) const {
  const auto is_readable = [&](const auto& entry) { return is_allowed(viewer, Action::read, entry.second); };
  return std::ranges::any_of(being_judged_, is_readable) ||
         std::ranges::any_of(runs_.allowed_for(viewer, Action::read), [&](const WatchedRun* run) {
           return is_due(*run) && !lingering_.is_waiting_for_output(*run);
         });
}

void RunFinisher::finish_ended() {
  std::vector<RunKey> ended;
  for (const WatchedRun& run : runs_.all()) {
    if (!is_due(run) || !containers_.may_finish(run)) continue;
    const bool is_past_grace = clock_.now() - *run.root_ended_at() >= kGraceForChildren;
    if (run.state().processes().empty() || (is_past_grace && lingering_.may_finish(run)))
      ended.push_back(run.key());
  }
  for (const RunKey key : ended) finish_now(key, {});
}

void RunFinisher::release(RunKey key, OnFinished then) {
  released_[key] = std::move(then);
  finish_ended();
  if (!runs_.find(key)) return;
  for (Nanos delay = kLookForChildrenEvery; delay < 2 * kGraceForChildren; delay *= 2) {
    clock_.after(std::min(delay, kGraceForChildren), [this] {
      runs_.drain();
      finish_ended();
    });
  }
}

void RunFinisher::finish_now(RunKey key, std::string gap, OnFinished then) {
  runs_.drain();
  if (auto waiting = released_.extract(key)) then = std::move(waiting.mapped());
  const WatchedRun* open = runs_.find(key);
  if (!open) return;
  const unsigned owner = open->description().uid;
  const std::string id = open->description().id;
  auto roots = shared_memory_.roots_of(*open);
  std::vector<LastReader::Reading> readings;
  for (LastReader* reader : last_readers_) {
    if (auto reading = reader->last_reading(*open)) readings.push_back(std::move(reading));
  }
  const std::shared_ptr<WatchedRun> run = runs_.end(key, std::move(gap));

  const bool accepted = executor_.submit(
      {JobLane::judge, owner},
      [this, run, roots = std::move(roots), readings = std::move(readings)] {
        return std::make_shared<const FinishedRun>(close(*run, roots, readings));
      },
      [this, key, then](const std::shared_ptr<const FinishedRun>& finished) { store(key, finished, then); });
  if (accepted) {
    being_judged_[key] = owner;
    return;
  }
  const std::string why =
      fmt::format("run {} was dropped: too many of its user's are waiting to be judged", id);
  spdlog::error("{}", why);
  if (then) then(fail(why));
}

// On the executor. The run is out of the table, so nothing else touches it.
FinishedRun RunFinisher::close(WatchedRun& run, const SharedMemorySampler::Roots& roots,
                               const std::vector<LastReader::Reading>& readings) const {
  FinishedRun finished;
  const auto publish = [&](Event::What what) {
    run.apply(finished.closing_events.emplace_back(
        Event{monotonic_now(), run.key(), run.root_pid(), run.root_pid(), std::move(what)}));
  };
  for (const LastReader::Reading& read : readings) {
    for (Event::What& what : read()) publish(std::move(what));
  }
  publish(OwnerNamed{user_name(run.description().uid)});
  for (const LimitedResource resource : run.refused_calls().without_limit()) {
    if (const auto limit = limits_.limit_on(resource, {})) publish(LimitRead{resource, *limit});
  }
  for_each_batch(SharedMemorySampler::measure_left(run, roots),
                 [&](std::vector<SharedMemory> batch) { publish(SharedMemoryLeft{std::move(batch)}); });

  finished.report = judge_evidence(run.evidence(monotonic_now()));
  for (auto& [id, stack] : name_origins(origins_to_name(finished.report.findings), kNamingLimit))
    publish(OriginNamed{id, std::move(stack)});
  attach_stacks(finished.report, run.origin_names());
  return finished;
}

void RunFinisher::store(RunKey key, const std::shared_ptr<const FinishedRun>& finished,
                        const OnFinished& then) {
  const Run& run = finished->report.run;
  spdlog::info("run {} of {}: {}, {}, peak {}", run.id, printable(run.user), name_of(run.verdict),
               count_of(run.test_count, "test"), format_size(run.peak_bytes));
  observers_.on_run_judged(finished->report);

  const auto on_saved = [this, key, finished, then](const Result<>& saved) {
    if (!saved) {
      const auto line =
          fmt::format("run {} was not stored: {}", finished->report.run.id, saved.error().message);
      spdlog::error("{}", line);
      clients_.tell(key, line);
    }
    if (then) then(finished);
    being_judged_.erase(key);
    clock_.tick_soon();
  };
  store_.submit([finished](Database& database) { return save_report(database, finished->report); }, on_saved,
                {JobLane::store, run.uid});
}

}  // namespace leakwatch
