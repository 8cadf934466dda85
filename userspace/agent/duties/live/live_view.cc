#include "agent/duties/live/live_view.h"

#include <algorithm>

#include "agent/duties/live/audience.h"
#include "agent/duties/live/close_up.h"
#include "agent/duties/live/open_handles.h"
#include "agent/duties/live/survey.h"
#include "codec/json.h"
#include "codec/live.h"
#include "kernel/machine.h"

namespace leakwatch {
namespace {

constexpr Nanos kBetweenReadings = 450ms;  // every fifth tick
constexpr Nanos kWatchOutlastsRequest = 5s;
constexpr int kReadingsForARate = 2;
constexpr std::size_t kMostWaitingPerUser = 32;
constexpr std::size_t kMostHandleCountsWaiting = 2;
constexpr std::size_t kProcessesOutsideShown = 5;
constexpr Bytes kNotableOutside = 8 * kMiB;

// Older than the census that is taken each second anyway, so that watching adds none.
constexpr Nanos kCensusAge = 1200ms;

}  // namespace

LiveView::LiveView(Agent& agent, const MemoryWatch& memory, const Alerts& alerts)
    : agent_(agent), memory_(memory), alerts_(alerts), handle_counter_(agent.loop, "handles") {
  agent.server.handle("live", [this](const Request& request) {
    if (const auto queued = enqueue(request); !queued)
      agent_.server.reply(request.client, fail(queued.error()));
  });
}

Result<> LiveView::enqueue(const Request& request) {
  auto wanted = request.arguments.get<LiveRequest>();
  if (!watch_) {
    watch_ = std::make_unique<Watch>();
    agent_.tick_soon();
  }
  watch_->asked_at = monotonic_now();
  auto& queue = watch_->waiting[request.peer.viewer.uid];
  if (queue.size() >= kMostWaitingPerUser) return fail("this user has too many live views", "close some");
  queue.push_back({request.client, request.peer.viewer, std::move(wanted),
                   std::max(watch_->readings, kReadingsForARate - 1)});
  return {};
}

void LiveView::on_tick(Nanos now) {
  if (!watch_) return;
  if (watch_->waiting.empty() && now - watch_->asked_at > kWatchOutlastsRequest) return watch_.reset();
  if (now - watch_->read_at >= kBetweenReadings) take_reading(now);
  for (auto& [uid, queue] : watch_->waiting) {
    if (queue.front().readings_before >= watch_->readings) continue;
    answer(queue.front());
    queue.pop_front();
  }
  std::erase_if(watch_->waiting, [](const auto& entry) { return entry.second.empty(); });
}

void LiveView::take_reading(Nanos now) {
  Watch& watch = *watch_;
  const auto& census = agent_.census(watch.readings < kReadingsForARate ? 0s : kCensusAge);
  watch.meters.observe(agent_.census_taken_at(), census);
  watch.read_at = now;
  ++watch.readings;

  LiveSnapshot snapshot{.time = unix_now(), .host = describe_host(), .alerts = alerts_.active()};
  std::ranges::stable_sort(snapshot.alerts, std::greater(), &Notice::level);
  Bytes in_runs = 0;
  for (const auto& [key, run] : agent_.runs.all()) {
    in_runs +=
        snapshot.runs.emplace_back(survey_run(key, run->state, {now, watch.trends, watch.meters})).bytes;
  }
  watch.trends.end_round();
  std::ranges::stable_sort(snapshot.runs, is_more_pressing);

  // A page that is both in swap and back in RAM can make the runs seem more than the whole.
  const HostNow& host = snapshot.host;
  const Bytes used = std::max(host.total_bytes - host.available_bytes + host.swap_used_bytes, in_runs);
  watch.used_bytes.add(now, used);
  watch.outside_bytes.add(now, used - in_runs);
  snapshot.total = {used, watch.used_bytes.per_second()};
  snapshot.outside = {{used - in_runs, watch.outside_bytes.per_second()}};
  watch.latest = std::move(snapshot);
}

HostNow LiveView::describe_host() const {
  const MemorySample& sample = memory_.host().sample;
  const ScopeStatus* status = memory_.find_scope(kHostScope);
  return {host_name(),
          sample.capacity_bytes,
          sample.available_bytes,
          memory_.host().swap_total_bytes,
          sample.swap_used_bytes,
          memory_.host_pressure(),
          status ? std::optional(status->forecast) : std::nullopt};
}

std::vector<ProcessNow> LiveView::processes_outside(const Viewer& viewer) {
  std::vector<ProcessNow> processes;
  for (const CensusRow& row : agent_.census(2 * kCensusAge)) {
    if (row.run != 0 || row.memory_bytes < kNotableOutside || (!viewer.sees_all && row.uid != viewer.uid))
      continue;
    processes.push_back({watch_->meters.gauges_of(row.pid), row.pid, row.title});
  }
  std::ranges::stable_sort(processes, is_more_pressing);
  processes.resize(std::min(processes.size(), kProcessesOutsideShown));
  return processes;
}

const RunState* LiveView::run_in_focus(const Waiting& asker) const {
  if (!asker.request.focus) return nullptr;
  for (const auto& [key, run] : agent_.runs.all()) {
    const Run& description = run->state.description();
    const bool visible = asker.viewer.sees_all || description.uid == asker.viewer.uid;
    if (visible && description.id == asker.request.focus->run) return &run->state;
  }
  return nullptr;
}

void LiveView::answer(const Waiting& asker) {
  LiveSnapshot snapshot = snapshot_for(watch_->latest, asker.viewer, asker.request.most_workers);
  snapshot.outside.processes = processes_outside(asker.viewer);
  const RunState* run = run_in_focus(asker);
  if (run) snapshot.close_up = take_close_up(*run, *asker.request.focus, watch_->meters, monotonic_now());
  if (!snapshot.close_up || handle_counter_.backlog() >= kMostHandleCountsWaiting)
    return agent_.server.reply(asker.client, dump(snapshot));

  handle_counter_.submit(
      [count = OpenHandleCount(processes_in_focus(*run, *asker.request.focus)),
       snapshot = std::move(snapshot)]() mutable {
        snapshot.close_up->handles = count.take();
        return dump(snapshot);
      },
      [this, client = asker.client](const std::string& reply) { agent_.server.reply(client, reply); });
}

}  // namespace leakwatch
