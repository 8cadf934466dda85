#include "notify/metrics.h"

#include <fmt/core.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>

#include <cmath>
#include <mutex>

#include "model/version.h"
#include "settings/listen_address.h"

namespace leakwatch {
namespace {

using prometheus::MetricFamily;
using prometheus::MetricType;

class Exposition {
 public:
  Exposition& gauge(std::string_view name, std::string help) {
    return begin(name, std::move(help), MetricType::Gauge);
  }
  Exposition& counter(std::string_view name, std::string help) {
    return begin(name, std::move(help), MetricType::Counter);
  }

  Exposition& add(double value, std::vector<prometheus::ClientMetric::Label> labels = {}) {
    prometheus::ClientMetric& sample = families.back().metric.emplace_back();
    sample.label = std::move(labels);
    sample.counter.value = sample.gauge.value = value;
    return *this;
  }

  std::vector<MetricFamily> families;

 private:
  Exposition& begin(std::string_view name, std::string help, MetricType type) {
    families.push_back({fmt::format("leakwatch_{}", name), std::move(help), type});
    return *this;
  }
};

void expose_memory(Exposition& out, const Metrics& metrics) {
  const std::array scopes{std::pair("host", metrics.host), std::pair("cgroup", metrics.cgroup)};
  out.gauge("headroom_bytes", "Memory that can be taken before swapping or an OOM kill");
  for (const auto& [scope, headroom] : scopes) {
    if (headroom) out.add(headroom->bytes, {{"scope", scope}});
  }
  out.gauge("time_to_swap_seconds", "When the headroom will be gone, at the present growth");
  for (const auto& [scope, headroom] : scopes) {
    if (headroom) out.add(headroom->seconds_left.value_or(INFINITY), {{"scope", scope}});
  }
}

// Every series is there from the start, at 0, or increase() would miss its first event.
void expose_runs(Exposition& out, Metrics metrics) {
  out.gauge("runs_active", "Runs that are being watched").add(metrics.active_runs);
  out.gauge("runs_memory_bytes", "Memory of the runs that are being watched").add(metrics.runs_memory_bytes);
  out.counter("tests_total", "Tests in finished runs").add(metrics.tests);
  out.counter("runs_total", "Finished runs");
  for (const char* verdict : names(Verdict{})) {
    out.add(metrics.runs[*from_name<Verdict>(verdict)], {{"verdict", verdict}});
  }
  out.counter("findings_total", "Findings of finished runs");
  for (const char* kind : names(FindingKind{})) {
    for (const char* severity : names(Severity{})) {
      out.add(metrics.findings[{*from_name<FindingKind>(kind), *from_name<Severity>(severity)}],
              {{"kind", kind}, {"severity", severity}});
    }
  }
  out.counter("runs_with_too_many_workers_total", "Finished runs with more workers than their memory fits")
      .add(metrics.runs_with_too_many_workers);
  out.counter("kills_total", "Processes that the OOM killer ended, and runs that a guard stopped")
      .add(metrics.oom_kills, {{"by", "oom_killer"}})
      .add(metrics.guard_kills, {{"by", "guard"}});
}

void expose_health(Exposition& out, const Metrics& metrics, Nanos lag) {
  out.gauge("build_info", "Always 1").add(1, {{"version", std::string(version())}});
  out.gauge("loop_lag_seconds", "Age of these figures").add(to_seconds(lag));
  out.gauge("resident_bytes", "The agent's own memory").add(metrics.resident_bytes);
  out.gauge("settings_valid", "0 if the last reload was refused").add(metrics.settings_valid ? 1 : 0);
  out.gauge("store_healthy", "0 if the last write to the store failed").add(metrics.store_healthy ? 1 : 0);
  out.gauge("store_bytes", "Size of the store").add(metrics.store_bytes);
  out.counter("events_lost_total", "Events that finished runs lost").add(metrics.events_lost);
  out.counter("host_events_lost_total", "Execs and OOM kills outside runs that were lost")
      .add(metrics.host_events_lost);
  out.counter("spans_dropped_total", "Spans that did not reach the OTLP receiver").add(metrics.spans_dropped);
  out.gauge("uploads_waiting", "Runs and incidents that the shared store has yet to take")
      .add(metrics.uploads_waiting);
  out.counter("uploads_dropped_total", "Those that it will never get").add(metrics.uploads_dropped);
}

class LatestMetrics : public prometheus::Collectable {
 public:
  void set(const Metrics& metrics) {
    const std::lock_guard lock(mutex_);
    latest_ = {metrics, Clock::now()};
  }

  std::vector<MetricFamily> Collect() const override {
    const auto [metrics, taken] = get();
    Exposition out;
    expose_memory(out, metrics);
    expose_runs(out, metrics);
    expose_health(out, metrics, Clock::now() - taken);
    return out.families;
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::pair<Metrics, Clock::time_point> get() const {
    const std::lock_guard lock(mutex_);
    return latest_;
  }

  mutable std::mutex mutex_;
  std::pair<Metrics, Clock::time_point> latest_{{}, Clock::now()};
};

class PrometheusEndpoint : public MetricsEndpoint {
 public:
  explicit PrometheusEndpoint(const std::string& address)
      : exposer_({"listening_ports", address, "num_threads", "4", "request_timeout_ms", "3000"}) {
    exposer_.RegisterCollectable(latest_);
  }

  void publish(const Metrics& metrics) override { latest_->set(metrics); }

 private:
  std::shared_ptr<LatestMetrics> latest_ = std::make_shared<LatestMetrics>();
  prometheus::Exposer exposer_;
};

}  // namespace

void Metrics::count(const Report& finished) {
  ++runs[finished.run.verdict];
  tests += finished.run.test_count;
  events_lost += finished.run.events_lost;
  if (finished.run.verdict == Verdict::stopped) ++guard_kills;
  if (finished.run.parallelism && finished.run.parallelism->has_too_many()) ++runs_with_too_many_workers;
  for (const Finding& finding : finished.findings) ++findings[{finding.kind, finding.severity}];
}

Result<std::unique_ptr<MetricsEndpoint>> MetricsEndpoint::listen(std::string_view address) {
  const auto parsed = parse_listen_address(address);
  if (!parsed) return fail(parsed.error());
  const std::string place = fmt::format("{}:{}", parsed->host, parsed->port);
  try {
    return std::make_unique<PrometheusEndpoint>(place);
  } catch (const std::exception&) {
    return fail("cannot serve metrics on " + place, "is the port in use, or the address not this host's?");
  }
}

}  // namespace leakwatch
