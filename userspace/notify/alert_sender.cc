#include "notify/alert_sender.h"

#include <algorithm>
#include <csignal>

namespace leakwatch {
namespace {

constexpr int kRepeatsOfResolution = 4;

}  // namespace

AlertSender::AlertSender(AlertSink sink, RetryPolicy policy, DeliveryReport report)
    : sink_(std::move(sink)), policy_(policy), report_(std::move(report)) {
  // A thread inherits the mask, and this one must never take a signal that is meant for the program.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void AlertSender::post(const Notice& notice) {
  std::unique_lock lock(mutex_);
  if (sink_.repeat) {
    // To the receiver, the resolution of a scope's last episode would end its new one.
    std::erase_if(standing_, [&](const auto& entry) {
      return entry.second.notice.resolved && entry.second.notice.scope == notice.scope;
    });
    standing_[notice.id] = {notice, Clock::now() + *sink_.repeat, kRepeatsOfResolution};
  }
  queue_.push_back(notice);
  const bool overflow = queue_.size() > kMaxQueued;
  if (overflow) queue_.pop_front();
  lock.unlock();
  changed_.notify_all();
  if (overflow)
    report_(sink_.name, {Delivery::refused, "too many alerts are waiting, so the oldest was dropped"});
}

void AlertSender::refresh(const Notice& notice) {
  const std::lock_guard lock(mutex_);
  if (const auto found = standing_.find(notice.id); found != standing_.end()) found->second.notice = notice;
}

bool AlertSender::drain(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  return changed_.wait_until(lock, deadline, [&] { return queue_.empty() && !busy_; });
}

void AlertSender::work(const std::stop_token& stop) {
  while (const auto notice = take_next(stop)) {
    report_(sink_.name, with_retries([&] { return sink_.send(*notice, stop); }, policy_, stop));
    {
      const std::lock_guard lock(mutex_);
      busy_ = false;
    }
    changed_.notify_all();
    sleep_unless_stopped(sink_.spacing, stop);
  }
}

std::optional<Notice> AlertSender::take_next(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    if (!queue_.empty()) {
      Notice notice = std::move(queue_.front());
      queue_.pop_front();
      busy_ = true;
      return notice;
    }
    if (auto notice = take_due_repeat()) return notice;
    auto wake = Clock::now() + 1h;
    for (const auto& [id, standing] : standing_) wake = std::min(wake, standing.due);
    changed_.wait_until(lock, stop, wake, [&] { return !queue_.empty(); });
  }
  return std::nullopt;
}

std::optional<Notice> AlertSender::take_due_repeat() {
  const auto now = Clock::now();
  const auto due =
      std::ranges::find_if(standing_, [&](const auto& entry) { return entry.second.due <= now; });
  if (due == standing_.end()) return std::nullopt;
  Notice notice = due->second.notice;
  due->second.due = now + *sink_.repeat;
  if (notice.resolved && --due->second.repeats_left == 0) standing_.erase(due);
  return notice;
}

}  // namespace leakwatch
