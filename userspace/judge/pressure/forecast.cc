#include "judge/pressure/forecast.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>

namespace leakwatch {
namespace {

constexpr std::array<Nanos, 9> kGrowthWindows{500ms, 1500ms, 4s, 15s, 1min, 4min, 16min, 64min, 256min};
constexpr int kPartsOfWindow = 3;  // growth is steady if every part of the window shows it

// Parts of the capacity.
constexpr double kAlarmingHeadroom = 0.20;  // with more left than this, any burst is the job's own business
constexpr double kCriticalHeadroom = 0.10;
constexpr double kBrink = 0.05;
constexpr double kMaterialRise = 0.01;  // a smaller rise cannot push much out
constexpr double kCriticalRise = 0.05;
constexpr double kSustainedSwap = 0.01;
constexpr double kFirstSwap = 0.002;
constexpr double kHotRefaults = 0.001;
constexpr double kThrashingRefaults = 0.5;
constexpr double kRestlessStep = 0.0025;

// Cache that is in use does not go quietly: the kernel swaps as it drops it. This much still went
// before the swapping was sustained.
constexpr double kYieldOfActiveCache = 0.10;
constexpr double kYieldOfHotCache = 0.05;

constexpr double kCriticalSeconds = 15;
constexpr Nanos kRecentRise = 1min;
constexpr Nanos kRecentSwap = 30s;
constexpr Nanos kRecentRefaults = 3s;
constexpr Nanos kLatestRefaults = 250ms;
constexpr Nanos kThrashingWindow = 5s;
constexpr double kThrashingStall = 0.3;

Bytes part_of_capacity(const MemorySample& sample, double part) {
  return static_cast<Bytes>(part * static_cast<double>(sample.capacity_bytes));
}

double horizon_seconds(Nanos window) { return std::min(10 + 4 * to_seconds(window), 3600.0); }

bool can_swap(const MemorySample& sample) {
  return sample.swap_room_bytes > part_of_capacity(sample, kSustainedSwap);
}

Trouble trouble_ahead(const MemorySample& sample) {
  if (can_swap(sample)) return Trouble::swap_ahead;
  return sample.throttles ? Trouble::throttle_ahead : Trouble::oom_ahead;
}

}  // namespace

bool is_under_reclaim(const MemorySample& sample) {
  return sample.free_bytes < part_of_capacity(sample, kBrink);
}

Forecast Forecaster::update(const MemorySample& sample) {
  held_.add(sample.time, sample.held_bytes);
  swapped_out_.add(sample.time, sample.swapped_out_bytes);
  refaulted_.add(sample.time, sample.refaulted_bytes);
  if (sample.stalled) stalled_ns_.add(sample.time, sample.stalled->count());

  const bool cache_resists = can_swap(sample) && !sample.cache_goes_first;
  const Bytes headroom = cache_resists ? headroom_before_swap(sample) : sample.available_bytes;
  const Growth growth = steadiest_growth(sample, headroom);
  Forecast forecast{.trouble = trouble_ahead(sample),
                    .capacity_bytes = sample.capacity_bytes,
                    .headroom_bytes = headroom,
                    .bytes_per_second = growth.bytes_per_second,
                    .window_seconds = to_seconds(growth.alarming ? growth.window : kRecentRise)};
  if (growth.bytes_per_second > 0)
    forecast.seconds_left = static_cast<double>(headroom) / growth.bytes_per_second;

  if (growth.alarming || jumped_to_the_brink(sample)) forecast.level = AlertLevel::warning;
  if (is_swapping(sample)) {
    forecast.trouble = Trouble::swapping;
    forecast.level = AlertLevel::warning;
  }
  if (is_imminent(sample, growth, headroom)) forecast.level = AlertLevel::critical;
  if (!growth.alarming && is_thrashing(sample)) {
    forecast.trouble = Trouble::thrashing;
    forecast.level = AlertLevel::critical;
  }
  if (forecast.level && !growth.alarming) {  // it is no projection that raised it
    forecast.bytes_per_second =
        static_cast<double>(std::max<Bytes>(0, held_.rise_over(kRecentRise))) / to_seconds(kRecentRise);
    forecast.seconds_left = std::nullopt;
  }
  restless_ = forecast.level == AlertLevel::critical ||
              std::abs(held_.rise_over(2s)) > part_of_capacity(sample, kRestlessStep);
  return forecast;
}

std::optional<double> Forecaster::pressure() const {
  if (stalled_ns_.empty()) return std::nullopt;
  return std::clamp(to_seconds(Nanos(stalled_ns_.rise_over(1s))), 0.0, 1.0);
}

// A scan that has ended leaves a cold cache, so the refaults must not have died down.
bool Forecaster::cache_is_hot(const MemorySample& sample) const {
  const Bytes recent = refaulted_.rise_over(kRecentRefaults);
  const Bytes at_latest_pace = refaulted_.rise_over(kLatestRefaults) * (kRecentRefaults / kLatestRefaults);
  return recent > part_of_capacity(sample, kHotRefaults) && at_latest_pace > recent / 4;
}

// The multi-generational LRU lists a busy cache as inactive, so refaults and mappings count as use too.
Bytes Forecaster::headroom_before_swap(const MemorySample& sample) const {
  const Bytes cache = sample.active_cache_bytes + sample.inactive_cache_bytes;
  const bool hot = cache_is_hot(sample);
  const Bytes in_use =
      hot ? cache : std::min(cache, std::max(sample.active_cache_bytes, sample.mapped_cache_bytes));
  const Bytes yield =
      std::min(in_use / 2, part_of_capacity(sample, hot ? kYieldOfHotCache : kYieldOfActiveCache));
  return std::max<Bytes>(0, sample.free_bytes + cache - in_use + yield);
}

Forecaster::Growth Forecaster::growth_over(Nanos window, const MemorySample& sample, Bytes headroom) const {
  const Nanos part = window / kPartsOfWindow;
  Bytes least = std::numeric_limits<Bytes>::max();
  for (int i = 0; i < kPartsOfWindow && least > 0; ++i) {
    // One step between two distant samples is no trend.
    if (held_.points_in((i + 1) * part) == held_.points_in(i * part)) return {};
    least = std::min(least, held_.ago(i * part) - held_.ago((i + 1) * part));
  }
  if (least <= 0) return {};

  // The mean is the better estimate, unless one part of the window made most of it.
  const double slowest = static_cast<double>(least) / to_seconds(part);
  const double mean = static_cast<double>(held_.rise_over(window)) / to_seconds(window);
  Growth growth{.window = window, .bytes_per_second = mean < 2 * slowest ? mean : slowest};
  if (headroom < part_of_capacity(sample, kAlarmingHeadroom) &&
      static_cast<double>(headroom) < growth.bytes_per_second * horizon_seconds(window)) {
    growth.risen_bytes = sample.held_bytes - held_.lowest_in(std::max(window, kRecentRise));
    growth.alarming = growth.risen_bytes >= part_of_capacity(sample, kMaterialRise);
  }
  return growth;
}

// The longest window gives the calmest estimate, unless a shorter one shows clearly faster growth.
Forecaster::Growth Forecaster::steadiest_growth(const MemorySample& sample, Bytes headroom) const {
  Growth best;
  for (const Nanos window : kGrowthWindows) {
    const Growth growth = growth_over(window, sample, headroom);
    const Bytes risen = std::max(best.risen_bytes, growth.risen_bytes);
    const bool comparable = growth.bytes_per_second > 0.75 * best.bytes_per_second;
    if (growth.alarming != best.alarming ? growth.alarming : comparable) best = growth;
    best.risen_bytes = risen;
  }
  return best;
}

bool Forecaster::is_imminent(const MemorySample& sample, const Growth& growth, Bytes headroom) const {
  if (!growth.alarming || growth.risen_bytes < part_of_capacity(sample, kCriticalRise)) return false;
  const Bytes swapped = swapped_out_.rise_over(std::max(growth.window, kRecentSwap));
  if (swapped > part_of_capacity(sample, kFirstSwap)) return true;
  const auto reach = static_cast<Bytes>(growth.bytes_per_second * kCriticalSeconds);
  return headroom < std::clamp(reach, part_of_capacity(sample, kMaterialRise),
                               part_of_capacity(sample, kCriticalHeadroom));
}

// With memory to spare here, the swapping is that of a cgroup further in, at its own limit.
bool Forecaster::is_swapping(const MemorySample& sample) const {
  return is_under_reclaim(sample) && swapped_out_.rise_over(kRecentRefaults) > 0 &&
         swapped_out_.rise_over(kRecentSwap) > part_of_capacity(sample, kSustainedSwap);
}

// Reading more files than fit stalls too, but then the cache has most of the memory to itself.
bool Forecaster::is_thrashing(const MemorySample& sample) const {
  if (sample.available_bytes > part_of_capacity(sample, kAlarmingHeadroom)) return false;
  if (stalled_ns_.empty()) {
    return refaulted_.rise_over(kThrashingWindow) > part_of_capacity(sample, kThrashingRefaults);
  }
  return Nanos(stalled_ns_.rise_over(kThrashingWindow)) > kThrashingStall * kThrashingWindow;
}

bool Forecaster::jumped_to_the_brink(const MemorySample& sample) const {
  return sample.available_bytes < part_of_capacity(sample, kBrink) &&
         sample.held_bytes - held_.lowest_in(kRecentRise) >= part_of_capacity(sample, kCriticalRise);
}

}  // namespace leakwatch
