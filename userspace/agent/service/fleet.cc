#include "agent/service/fleet.h"

#include <spdlog/spdlog.h>

#include <cmath>

#include "kernel/files.h"
#include "model/text.h"
#include "notify/http_post.h"
#include "notify/spans.h"

namespace leakwatch {
namespace {

constexpr Nanos kMetricsInterval = 500ms;

Bytes own_resident_bytes() {
  const std::string statm = read_file("/proc/self/statm", kKiB).value_or("");
  const auto pages = split(statm, ' ');
  return pages.size() < 2 ? 0 : parse_integer<Bytes>(pages[1]).value_or(0) * sysconf(_SC_PAGESIZE);
}

// Cgroups come and go, so only the one nearest to trouble is shown.
void measure_headroom(const std::vector<ScopeStatus>& scopes, Metrics& metrics) {
  const auto safety = [](const Headroom& of) {
    return std::pair(of.seconds_left.value_or(INFINITY), of.bytes);
  };
  metrics.host = metrics.cgroup = std::nullopt;
  for (const ScopeStatus& status : scopes) {
    const Headroom headroom{status.forecast.headroom_bytes, status.forecast.seconds_left};
    std::optional<Headroom>& shown = status.scope == kHostScope ? metrics.host : metrics.cgroup;
    if (!shown || safety(headroom) < safety(*shown)) shown = headroom;
  }
}

std::shared_ptr<SpanExporter> exporter_to(const std::string& endpoint) {
  if (endpoint.empty()) return nullptr;
  return std::make_shared<SpanExporter>(
      [url = otlp_traces_url(endpoint)](const std::string& body, const std::stop_token& stop) {
        Attempt attempt = post_spans(url, body, stop);
        if (attempt.delivery != Delivery::done)
          spdlog::warn("the OTLP receiver took no spans: {}", attempt.why);
        if (attempt.rejected > 0)
          spdlog::warn("the OTLP receiver rejected {}: {}", count_of(attempt.rejected, "span"), attempt.why);
        return attempt;
      });
}

}  // namespace

void Fleet::on_settings_changed() {
  const FleetSettings before = std::exchange(applied_, settings_.fleet);
  if (applied_.otlp_endpoint != before.otlp_endpoint) {
    executor_.submit({JobLane::upkeep},
                     [old = std::exchange(exporter_, exporter_to(applied_.otlp_endpoint))] {});
  }
  if (applied_.metrics_listen != before.metrics_listen || !endpoint_) move_endpoint(applied_.metrics_listen);
}

// The old one closes first, since the new one may want its port. A port that is taken stops no watching.
void Fleet::move_endpoint(const std::string& address) {
  executor_.submit({JobLane::upkeep}, [old = std::move(endpoint_)] {});
  if (address.empty()) return;
  executor_.submit(
      {JobLane::upkeep}, [address] { return MetricsEndpoint::listen(address); },
      [this, address](Result<std::unique_ptr<MetricsEndpoint>> opened) {
        if (address != applied_.metrics_listen || endpoint_) return;
        if (!opened) return spdlog::error("{}; {}", opened.error().message, opened.error().hint);
        endpoint_ = std::move(*opened);
        publish();
      });
}

void Fleet::on_event(const Event& event, const WatchedRun*) {
  if (std::holds_alternative<MemoryKill>(event.what)) ++metrics_.oom_kills;
}

void Fleet::on_run_judged(const Report& report) {
  if (std::ranges::count(report.run.gaps, kAgentStoppedGap) > 0) return;  // the next agent tells of it
  metrics_.count(report);
  if (exporter_) exporter_->post(report);
  next_at_ = {};
}

void Fleet::on_tick(Nanos now) {
  if (!endpoint_ || now < next_at_) return;
  next_at_ = now + kMetricsInterval;
  publish();
}

void Fleet::publish() {
  measure_headroom(scopes_.all(), metrics_);
  metrics_.active_runs = std::ssize(runs_);
  metrics_.runs_memory_bytes = 0;
  for (const WatchedRun& run : runs_.all()) metrics_.runs_memory_bytes += run.state().memory_bytes();
  if (exporter_) metrics_.spans_dropped += exporter_->take_dropped();
  metrics_.host_events_lost = tracker_.losses_outside_runs();
  metrics_.settings_valid = supervision_.settings_are_valid();
  metrics_.store_healthy = store_.is_healthy();
  metrics_.store_bytes = housekeeping_.store_bytes();
  const UploadStatus uploads = shared_store_.status();
  metrics_.uploads_waiting = uploads.waiting;
  metrics_.uploads_dropped = uploads.dropped;
  metrics_.resident_bytes = own_resident_bytes();
  endpoint_->publish(metrics_);
}

}  // namespace leakwatch
