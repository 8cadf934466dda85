#include "judge/findings/workers.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/pressure.h"
#include "runners/runtime.h"

namespace leakwatch {
namespace {

constexpr const char* kCeilingScope = "ceiling";
constexpr Bytes kRoomPerMargin = 10;  // a tenth is kept for page tables, and for the code that is running
constexpr Bytes kMostWorkersAdvised = 1'000'000;

// Fewer workers would only let it grow for longer.
bool has_runaway_worker(const Report& report) {
  const Parallelism& parallelism = *report.run.parallelism;
  const auto comparable = std::ranges::count_if(report.workers, [&](const Worker& worker) {
    return 2 * worker.peak_bytes >= parallelism.largest_worker_bytes;
  });
  return parallelism.fit_is_upper_bound && comparable < 2;
}

// Another run deals the tests out differently, so every worker is given the room of the largest.
int workers_that_fit(const Parallelism& parallelism) {
  const Bytes usable =
      parallelism.room_bytes - parallelism.room_bytes / kRoomPerMargin - parallelism.other_bytes;
  return static_cast<int>(
      std::clamp<Bytes>(usable / std::max(parallelism.largest_worker_bytes, kMiB), 0, kMostWorkersAdvised));
}

std::string advice_on_workers(const Run& run, int fit) {
  if (fit == 0) return "Give the job more memory, or make its largest tests smaller.";
  const std::string advice = "Run with " + count_of(fit, "worker");
  for (const Runtime& runtime : known_runtimes()) {
    for (const auto& [runner, option] : runtime.conventions.worker_options) {
      if (std::ranges::count(run.runners, runner, &RunnerView::name) > 0)
        return fmt::format("{} (`{}{}`), or give the job more memory.", advice, option, fit);
    }
  }
  return advice + ", or give the job more memory.";
}

}  // namespace

// Of deaths and ceilings, only those for memory have a size. A runtime's own heap limit holds for each
// worker.
bool ran_out_of_memory(const Finding& finding) {
  const bool is_fatal_kind = finding.kind == FindingKind::death || finding.kind == FindingKind::ceiling;
  return is_fatal_kind && finding.bytes && !finding.subject.ends_with("heap limit");
}

std::string describe_fit(const Parallelism& parallelism) {
  if (!parallelism.fit) return {};
  const int fit = *parallelism.fit;
  const std::string count = fit == 0
                                ? "not even one fits"
                                : fmt::format("{}{} {}", parallelism.fit_is_upper_bound ? "at most " : "",
                                              format_count(fit), fit == 1 ? "fits" : "fit");
  const std::string room = format_size(parallelism.room_bytes);
  if (parallelism.scope == kCeilingScope) return fmt::format("{} under the ceiling of {}", count, room);
  return fmt::format("{} in the {} that {} had room for", count, room,
                     parallelism.scope == kHostScope ? "the host" : "cgroup " + parallelism.scope);
}

void judge_workers(Report& report, const Guards& guards) {
  if (!report.run.parallelism) return;
  Parallelism& parallelism = *report.run.parallelism;
  if (const auto ceiling = guards.max_memory_bytes;
      ceiling && (parallelism.scope.empty() || *ceiling < parallelism.room_bytes)) {
    parallelism.scope = kCeilingScope;
    parallelism.room_bytes = *ceiling;
  }
  if (parallelism.scope.empty() || has_runaway_worker(report)) return;
  parallelism.fit = workers_that_fit(parallelism);
  if (!parallelism.has_too_many()) return;

  for (Finding& finding : report.findings) {
    if (!ran_out_of_memory(finding)) continue;
    finding.evidence =
        fmt::format("{} ran at once, of up to {} each; {}.", count_of(parallelism.workers, "worker"),
                    format_size(parallelism.largest_worker_bytes), describe_fit(parallelism));
    finding.advice = advice_on_workers(report.run, *parallelism.fit);
  }
}

}  // namespace leakwatch
