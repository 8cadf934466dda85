#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string_view>

#include "model/report.h"
#include "model/result.h"

namespace leakwatch {

struct Headroom {
  Bytes bytes = 0;
  std::optional<double> seconds_left;  // absent without growth
};

// All that a scrape tells. Every label comes from an enum, so the number of series is fixed.
struct Metrics {
  std::optional<Headroom> host;
  std::optional<Headroom> cgroup;  // of the limited cgroup that is nearest to its limit
  std::int64_t active_runs = 0;
  Bytes runs_memory_bytes = 0;

  std::map<Verdict, std::int64_t> runs;
  std::map<std::pair<FindingKind, Severity>, std::int64_t> findings;
  std::int64_t tests = 0;
  std::int64_t oom_kills = 0;
  std::int64_t guard_kills = 0;
  std::int64_t runs_with_too_many_workers = 0;

  std::int64_t events_lost = 0;
  std::int64_t host_events_lost = 0;
  std::int64_t spans_dropped = 0;
  std::int64_t uploads_waiting = 0;  // for the shared store
  std::int64_t uploads_dropped = 0;
  bool settings_valid = true;
  bool store_healthy = true;
  Bytes store_bytes = 0;
  Bytes resident_bytes = 0;

  void count(const Report& finished);
};

// Answers GET /metrics on threads of its own, so no scraper can delay the caller.
class MetricsEndpoint {
 public:
  static Result<std::unique_ptr<MetricsEndpoint>> listen(std::string_view address);
  virtual ~MetricsEndpoint() = default;

  virtual void publish(const Metrics& metrics) = 0;
};

}  // namespace leakwatch
