#include "agent/requests/live_view.h"

#include "agent/requests/open_handles.h"
#include "codec/json.h"
#include "codec/live.h"
#include "engine/live/detail.h"

namespace leakwatch {
namespace {

constexpr Nanos kReadingsOutlastRequest = 5s;
constexpr std::size_t kMostWaitingPerUser = 32;
constexpr std::size_t kMostHandleCountsWaiting = 2;

}  // namespace

LiveView::LiveView(Server& server, const RunTable& runs, Executor& executor, Clock& clock, LiveReadings blank)
    : server_(server), runs_(runs), executor_(executor), clock_(clock), blank_(std::move(blank)) {
  server.handle("live", [this](const Request& request) {
    if (const auto queued = enqueue(request); !queued) server_.reply(request.client, fail(queued.error()));
  });
}

Result<> LiveView::enqueue(const Request& request) {
  auto wanted = request.arguments.get<LiveRequest>();
  if (!readings_) {
    readings_.emplace(blank_);
    clock_.tick_soon();
  }
  asked_at_ = clock_.now();
  auto& queue = waiting_[request.peer.viewer.uid];
  if (queue.size() >= kMostWaitingPerUser) return fail("this user has too many live views", "close some");
  queue.push_back({request.client, request.peer.viewer, std::move(wanted),
                   std::max(readings_->count(), LiveReadings::kReadingsForARate - 1)});
  return {};
}

void LiveView::on_tick(Nanos now) {
  if (!readings_) return;
  if (waiting_.empty() && now - asked_at_ > kReadingsOutlastRequest) return readings_.reset();
  readings_->read_when_due(now);
  for (auto& [uid, queue] : waiting_) {
    if (queue.front().readings_before >= readings_->count()) continue;
    answer(queue.front());
    queue.pop_front();
  }
  std::erase_if(waiting_, [](const auto& entry) { return entry.second.empty(); });
}

void LiveView::answer(const Waiting& asker) {
  LiveSnapshot snapshot = readings_->snapshot(asker.viewer, asker.request);
  if (!snapshot.detail || executor_.backlog(JobLane::processes, asker.viewer.uid) >= kMostHandleCountsWaiting)
    return server_.reply(asker.client, dump(snapshot));

  const LiveFocus& focus = *asker.request.focus;
  executor_.submit(
      {JobLane::processes, asker.viewer.uid, asker.client},
      [count = OpenHandleCount(processes_in_focus(runs_.find(focus.run)->state(), focus), asker.viewer),
       snapshot = std::move(snapshot)]() mutable {
        snapshot.detail->handles = count.take();
        return dump(snapshot);
      },
      [this, client = asker.client](const std::string& reply) { server_.reply(client, reply); });
}

}  // namespace leakwatch
