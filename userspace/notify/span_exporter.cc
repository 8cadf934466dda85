#include "notify/span_exporter.h"

#include <algorithm>

#include "notify/spans.h"

namespace leakwatch {

SpanExporter::SpanExporter(Send send, RetryPolicy policy)
    : send_(std::move(send)), policy_(policy), thread_([this](const std::stop_token& stop) { work(stop); }) {}

void SpanExporter::post(Report report) {
  // No span shows these, and they are most of a report's size.
  report.processes = std::vector<Process>();
  report.timeline = std::vector<Point>();
  for (Test& test : report.tests) test.timeline = std::vector<Point>();
  for (Finding& finding : report.findings) finding.stacks = std::vector<Stack>();

  const std::lock_guard lock(mutex_);
  queued_spans_ += span_count(report);
  queue_.push_back(std::move(report));
  while (queue_.size() > kMaxQueuedRuns || (queue_.size() > 1 && queued_spans_ > kMaxQueuedSpans)) {
    dropped_ += span_count(pop_oldest());
  }
  changed_.notify_one();
}

Report SpanExporter::pop_oldest() {
  Report report = std::move(queue_.front());
  queue_.pop_front();
  queued_spans_ -= span_count(report);
  return report;
}

std::optional<Report> SpanExporter::take_next(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [&] { return !queue_.empty(); });
  if (stop.stop_requested()) return std::nullopt;
  return pop_oldest();
}

void SpanExporter::work(const std::stop_token& stop) {
  while (const auto report = take_next(stop)) {
    const std::size_t total = span_count(*report);
    std::size_t sent = 0;
    while (sent < total) {
      const std::size_t last = std::min(total, sent + kSpansPerRequest);
      const Attempt attempt = deliver(otlp_payload(*report, sent, last), stop);
      if (attempt.delivery != Delivery::done) break;
      dropped_ += std::min<std::int64_t>(attempt.rejected, last - sent);
      sent = last;
    }
    dropped_ += total - sent;
  }
}

Attempt SpanExporter::deliver(const std::string& body, const std::stop_token& stop) {
  return with_retries([&] { return send_(body, stop); }, policy_, stop);
}

}  // namespace leakwatch
