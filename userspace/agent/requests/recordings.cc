#include "agent/requests/recordings.h"

#include "recording/redaction.h"
#include "recording/writer.h"

namespace leakwatch {
namespace {

// More than a full ring holds. As many again may be on their way.
constexpr std::size_t kMaxEventsWaiting = 200'000;

}  // namespace

void Recordings::on_event(const Event& event, const WatchedRun* run) {
  if (!run || !run->is_recorded()) return;
  if (std::holds_alternative<RunBegan>(event.what)) streams_[event.run].uid = run->description().uid;
  const auto stream = streams_.find(event.run);
  if (stream == streams_.end()) return;
  if (run->has_ended() && !clients_.client_of(event.run)) return drop(event.run);
  stream->second.waiting.push_back(redacted(event, run->state().was_announcement(event)));
  if (++waiting_in_all_ > kMaxEventsWaiting) cut_off_largest();
}

void Recordings::cut_off_largest() {
  drop(std::ranges::max_element(streams_, {}, [](const auto& entry) {
         return entry.second.waiting.size();
       })->first);
}

void Recordings::drop(RunKey run) {
  if (const auto stream = streams_.extract(run)) waiting_in_all_ -= stream.mapped().waiting.size();
}

void Recordings::on_tick(Nanos) {
  for (auto& [run, stream] : streams_) {
    if (!stream.is_sending && !stream.waiting.empty()) send(run, stream, false);
  }
}

void Recordings::finish(RunKey run, const std::vector<Event>& closing_events) {
  const auto stream = streams_.find(run);
  if (stream == streams_.end()) return;
  stream->second.waiting.insert(stream->second.waiting.end(), closing_events.begin(), closing_events.end());
  waiting_in_all_ += closing_events.size();
  send(run, stream->second, true);
}

void Recordings::send(RunKey run, Stream& stream, bool is_last) {
  const auto client = clients_.client_of(run);
  if (!client) return;  // a run that was taken over waits for its client to come back
  waiting_in_all_ -= stream.waiting.size();
  const auto events = std::make_shared<std::deque<Event>>(std::exchange(stream.waiting, {}));
  stream.is_sending = true;
  executor_.submit_or(
      {JobLane::replies, stream.uid, *client},
      [events, is_last] { return recorded_events(std::move(*events)) + (is_last ? recording_end() : ""); },
      [this, run, is_last, client = *client](std::string piece) {
        // Nothing may follow a piece that is missing, or the recording would seem whole.
        const auto open = streams_.find(run);
        if (open == streams_.end()) return;
        open->second.is_sending = false;
        if (piece.empty() || !server_.send_recording(client, std::move(piece), is_last) || is_last) drop(run);
      },
      std::string());
}

}  // namespace leakwatch
