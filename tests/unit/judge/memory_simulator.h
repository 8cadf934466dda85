#pragma once

#include <algorithm>
#include <functional>
#include <random>

#include "judge/pressure/episode.h"
#include "judge/pressure/forecast.h"

namespace leakwatch {

// A scope under reclaim, much simplified: free memory goes first, then the inactive cache, then the
// active cache along with some swap, then swap alone.
struct SimulatedScope {
  Bytes capacity = 0;
  Bytes resident = 0;  // held before the workload starts
  Bytes active_cache = 0;
  Bytes inactive_cache = 0;
  Bytes swap = 0;
  Bytes jitter = 0;  // how far the other processes' memory wanders
};

// The bytes that a workload holds at a moment.
using SimulatedWorkload = std::function<double(double seconds)>;

struct SimulatedOutcome {
  std::optional<double> warning, critical, trouble;  // trouble is sustained swapping, or the OOM kill
  Forecast first_forecast;
  int episodes = 0;
};

inline MemorySample simulate_reclaim(const SimulatedScope& scope, Bytes held) {
  Bytes shortfall = held + scope.active_cache + scope.inactive_cache - scope.capacity;
  const auto take = [&](Bytes from) {
    const Bytes taken = std::clamp<Bytes>(shortfall, 0, from);
    shortfall -= taken;
    return taken;
  };
  MemorySample sample{
      .capacity_bytes = scope.capacity, .held_bytes = held, .free_bytes = std::max<Bytes>(0, -shortfall)};
  sample.inactive_cache_bytes = scope.inactive_cache - take(scope.inactive_cache);
  const Bytes swapped_with_cache =
      take(std::min({std::max<Bytes>(0, shortfall) / 4, scope.active_cache / 3, scope.swap}));
  sample.active_cache_bytes = scope.active_cache - take(scope.active_cache);
  sample.swap_used_bytes = swapped_with_cache + take(scope.swap - swapped_with_cache);
  sample.swapped_out_bytes = sample.swap_used_bytes;
  sample.swap_room_bytes = scope.swap - sample.swap_used_bytes;
  sample.available_bytes = sample.free_bytes + sample.active_cache_bytes + sample.inactive_cache_bytes;
  return sample;
}

// Samples as the agent does: once a second, and ten times while memory is restless.
inline SimulatedOutcome simulate_scope(const SimulatedScope& scope, const SimulatedWorkload& workload,
                                       double seconds, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> step(-0.1, 0.1);
  Forecaster forecaster;
  Episode episode;
  SimulatedOutcome outcome;
  double wander = 0;
  for (int tenths = 0; tenths < seconds * 10 && !outcome.trouble; tenths += forecaster.restless() ? 1 : 10) {
    const double now = tenths / 10.0;
    wander = std::clamp(wander + step(random), -1.0, 1.0);
    const auto held =
        scope.resident + static_cast<Bytes>(workload(now) + wander * static_cast<double>(scope.jitter));
    MemorySample sample = simulate_reclaim(scope, held);
    sample.time = from_seconds(now);
    const Forecast forecast = forecaster.update(sample);
    outcome.episodes +=
        episode.update(sample.time, forecast.level, has_recovered(sample)) == EpisodeChange::opened;
    if (forecast.level && !outcome.warning) {
      outcome.warning = now;
      outcome.first_forecast = forecast;
    }
    if (forecast.level == AlertLevel::critical && !outcome.critical) outcome.critical = now;
    if (sample.swap_used_bytes > scope.capacity / 100 || held > scope.capacity + scope.swap)
      outcome.trouble = now;
  }
  return outcome;
}

}  // namespace leakwatch
