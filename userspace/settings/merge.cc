#include <algorithm>

#include "settings/settings.h"

namespace leakwatch {
namespace {

template <typename Limit>
std::optional<Limit> tighter(std::optional<Limit> a, std::optional<Limit> b) {
  if (a && b) return std::min(*a, *b);
  return a ? a : b;
}

bool enforces(const Guards& guards) {
  return !guards.dry_run &&
         (guards.max_memory_bytes || guards.max_handles || guards.stall_seconds || guards.linger_seconds);
}

// A ceiling that is only being tried out must neither stop a run nor disarm one that is meant.
Guards tightest(const Guards& host, const Guards& run) {
  if (enforces(host) && run.dry_run) return host;
  if (enforces(run) && host.dry_run) return run;
  return {.max_memory_bytes = tighter(host.max_memory_bytes, run.max_memory_bytes),
          .max_handles = tighter(host.max_handles, run.max_handles),
          .stall_seconds = tighter(host.stall_seconds, run.stall_seconds),
          .linger_seconds = tighter(host.linger_seconds, run.linger_seconds),
          .dry_run = host.dry_run || run.dry_run,
          .count_containers = host.count_containers || run.count_containers};
}

template <typename Number>
void inherit(Number& threshold, Number fallback) {
  if (threshold <= 0) threshold = fallback;
}

}  // namespace

RunSettings no_project_settings() { return {.thresholds = {0, 0, 0, 0}}; }

RunSettings with_flags(RunSettings project, const Guards& flags) {
  Guards& guards = project.guards;
  if (flags.max_memory_bytes) guards.max_memory_bytes = flags.max_memory_bytes;
  if (flags.max_handles) guards.max_handles = flags.max_handles;
  if (flags.stall_seconds) guards.stall_seconds = flags.stall_seconds;
  if (flags.linger_seconds) guards.linger_seconds = flags.linger_seconds;
  if (flags.dry_run || enforces(flags)) guards.dry_run = flags.dry_run;
  guards.count_containers = guards.count_containers || flags.count_containers;
  return project;
}

RunSettings under_host(const RunSettings& host, RunSettings run) {
  inherit(run.thresholds.memory_bytes, host.thresholds.memory_bytes);
  inherit(run.thresholds.step_bytes, host.thresholds.step_bytes);
  inherit(run.thresholds.tests, host.thresholds.tests);
  inherit(run.thresholds.count, host.thresholds.count);
  run.allow.insert(run.allow.end(), host.allow.begin(), host.allow.end());
  run.budgets.insert(run.budgets.end(), host.budgets.begin(), host.budgets.end());
  if (!run.reaper_seconds) run.reaper_seconds = host.reaper_seconds;
  run.guards = tightest(host.guards, run.guards);
  return run;
}

}  // namespace leakwatch
