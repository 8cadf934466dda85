#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "model/report.h"
#include "notify/retry.h"

namespace leakwatch {

// Sends finished runs as spans, on a thread of its own. A dead receiver costs a bounded queue.
class SpanExporter {
 public:
  static constexpr std::size_t kSpansPerRequest = 500;
  static constexpr std::size_t kMaxQueuedRuns = 256;
  static constexpr std::size_t kMaxQueuedSpans = 50'000;  // but a single run always fits
  using Send = std::function<Attempt(const std::string& body, const std::stop_token&)>;

  explicit SpanExporter(Send send, RetryPolicy policy = {});

  // Never waits. The oldest runs make room.
  void post(Report report);

  // How many spans were given up since the last call.
  std::int64_t take_dropped() { return dropped_.exchange(0); }

 private:
  void work(const std::stop_token& stop);
  std::optional<Report> take_next(const std::stop_token& stop);
  Report pop_oldest();
  Attempt deliver(const std::string& body, const std::stop_token& stop);

  const Send send_;
  const RetryPolicy policy_;
  std::atomic<std::int64_t> dropped_ = 0;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Report> queue_;
  std::size_t queued_spans_ = 0;
  std::jthread thread_;  // last, so that it ends first
};

}  // namespace leakwatch
