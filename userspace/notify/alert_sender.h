#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "model/pressure.h"
#include "notify/retry.h"

namespace leakwatch {

struct AlertSink {
  std::string name;
  std::function<Attempt(const Notice&, const std::stop_token&)> send;
  Nanos spacing{};              // the least time between two deliveries
  std::optional<Nanos> repeat;  // for a receiver that forgets an alert unless it is sent again
};

// Told once of each notice, when it has been delivered or given up. It may be called on any thread.
using DeliveryReport = std::function<void(const std::string& sink, const Attempt& last)>;

// Delivers notices to one sink, in order, on a thread of its own: a dead receiver delays no other.
class AlertSender {
 public:
  static constexpr std::size_t kMaxQueued = 64;  // beyond this, the oldest is given up
  using Clock = std::chrono::steady_clock;

  AlertSender(AlertSink sink, RetryPolicy policy, DeliveryReport report);

  void post(const Notice& notice);

  // Brings a firing notice up to date for its repeats, and sends nothing now.
  void refresh(const Notice& notice);

  // Whether everything posted was delivered or given up by the deadline.
  bool drain(Clock::time_point deadline);

 private:
  struct Standing {
    Notice notice;
    Clock::time_point due;
    int repeats_left = 0;  // once it is resolved
  };

  void work(const std::stop_token& stop);
  std::optional<Notice> take_next(const std::stop_token& stop);
  std::optional<Notice> take_due_repeat();

  const AlertSink sink_;
  const RetryPolicy policy_;
  const DeliveryReport report_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Notice> queue_;
  std::map<std::string, Standing> standing_;  // by id
  bool busy_ = false;
  std::jthread thread_;  // last, so that it ends first
};

}  // namespace leakwatch
