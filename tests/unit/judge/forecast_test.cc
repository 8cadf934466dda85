#include <doctest/doctest.h>

#include <cmath>

#include "judge/memory_simulator.h"

namespace leakwatch {
namespace {

// A scope whose memory is split at random between processes, the two caches and nothing.
SimulatedScope random_scope(Bytes capacity, Bytes swap, unsigned seed) {
  std::mt19937 random(seed);
  const auto part = [&](Bytes of, double least, double most) {
    return static_cast<Bytes>(static_cast<double>(of) * std::uniform_real_distribution(least, most)(random));
  };
  SimulatedScope scope{
      .capacity = capacity, .resident = part(capacity, 0.05, 0.4), .swap = swap, .jitter = capacity / 1000};
  const Bytes cache = part(capacity - scope.resident, 0, 0.98);
  scope.active_cache = part(cache, 0, 0.5);
  scope.inactive_cache = cache - scope.active_cache;
  return scope;
}

SimulatedWorkload steady_leak(double bytes_per_second) {
  return [=](double now) { return bytes_per_second * std::max(0.0, now - 10); };
}

void check_warned(const SimulatedOutcome& outcome, double lead_seconds) {
  REQUIRE(outcome.trouble);
  CHECK(outcome.episodes == 1);
  CHECK(*outcome.trouble - outcome.warning.value_or(1e9) >= lead_seconds);
  CHECK(outcome.critical.value_or(1e9) < *outcome.trouble);
}

TEST_CASE("forecast: 78 MB/s on a 54 GB host gets a minute of warning") {
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    const Bytes swap = seed % 3 == 0 ? 0 : 20 * kGiB;
    const auto outcome =
        simulate_scope(random_scope(54'000'000'000, swap, seed), steady_leak(78e6), 2000, seed);
    check_warned(outcome, 60);
    CHECK(outcome.first_forecast.trouble == (swap > 0 ? Trouble::swap_ahead : Trouble::oom_ahead));
    const double left = *outcome.trouble - *outcome.warning;
    CHECK(outcome.first_forecast.seconds_left.value() > left / 2);
    CHECK(outcome.first_forecast.seconds_left.value() < left * 2);
  }
}

TEST_CASE("forecast: a fast leak on a 1 TiB host gets a minute of warning") {
  for (unsigned seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    check_warned(
        simulate_scope(random_scope(1024 * kGiB, 64 * kGiB, seed), steady_leak(2.0 * kGiB), 2000, seed), 60);
  }
}

TEST_CASE("forecast: a leak that takes hours gets ten minutes of warning") {
  for (unsigned seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    check_warned(
        simulate_scope(random_scope(16 * kGiB, 8 * kGiB, seed), steady_leak(700.0 * kKiB), 40000, seed), 600);
  }
}

TEST_CASE("forecast: a leak in steps with long pauses is one episode") {
  for (unsigned seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    const auto stairs = [](double now) { return std::floor(now / 45) * 300 * kMiB; };
    const auto outcome = simulate_scope(random_scope(16 * kGiB, 8 * kGiB, seed), stairs, 5000, seed);
    CHECK(outcome.episodes == 1);
    CHECK(outcome.trouble.value() - outcome.warning.value_or(1e9) >= 60);
  }
}

TEST_CASE("forecast: a cgroup full of cache is calm, and a leak in it is still seen") {
  for (unsigned seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    SimulatedScope scope = random_scope(4 * kGiB, seed % 2 == 0 ? 0 : kGiB, seed);
    scope.active_cache = scope.capacity / 10;
    scope.inactive_cache = scope.capacity - scope.resident - scope.active_cache;
    const auto tidy_tests = [](double now) { return std::fmod(now, 6) * 150 * kMiB; };
    CHECK(simulate_scope(scope, tidy_tests, 120, seed).episodes == 0);
    check_warned(simulate_scope(scope, steady_leak(20.0 * kMiB), 1000, seed), 20);
  }
}

TEST_CASE("forecast: a host that is full but steady, or bursts with room to spare, raises nothing") {
  for (unsigned seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    const SimulatedScope full{.capacity = 54 * kGiB,
                              .resident = 50 * kGiB,
                              .inactive_cache = 3 * kGiB,
                              .swap = 8 * kGiB,
                              .jitter = 100 * kMiB};
    CHECK(simulate_scope(full, steady_leak(0), 900, seed).episodes == 0);

    const SimulatedScope roomy{.capacity = 54 * kGiB,
                               .resident = 10 * kGiB,
                               .active_cache = 10 * kGiB,
                               .inactive_cache = 33 * kGiB,
                               .swap = 8 * kGiB};
    const auto burst = [&](double now) { return std::clamp((now - 10) * (seed + 1), 0.0, 16.0) * kGiB; };
    CHECK(simulate_scope(roomy, burst, 120, seed).episodes == 0);
  }
}

TEST_CASE("forecast: one jump to the brink is a warning") {
  const SimulatedScope scope{.capacity = 8 * kGiB, .resident = kGiB};
  const auto outcome = simulate_scope(
      scope, [](double now) { return now < 10 ? 0.0 : 6.8 * kGiB; }, 60, 0);
  CHECK(outcome.warning == 10);
  CHECK(!outcome.critical);
}

// Ten seconds at a limit, with nothing growing.
Forecast forecast_at_limit(Bytes available, std::optional<double> stalled_part, Bytes refaults_per_second) {
  Forecaster forecaster;
  Forecast forecast;
  for (int second = 0; second < 10; ++second) {
    MemorySample sample{.time = second * 1s,
                        .capacity_bytes = kGiB,
                        .held_bytes = kGiB - available,
                        .available_bytes = available,
                        .refaulted_bytes = second * refaults_per_second};
    if (stalled_part) sample.stalled = from_seconds(second * *stalled_part);
    forecast = forecaster.update(sample);
  }
  return forecast;
}

TEST_CASE("forecast: thrashing is told by stalls, or by refaults where the kernel counts no stalls") {
  CHECK(forecast_at_limit(20 * kMiB, 0.6, 0).trouble == Trouble::thrashing);
  CHECK(forecast_at_limit(20 * kMiB, 0.6, 0).level == AlertLevel::critical);
  CHECK(forecast_at_limit(20 * kMiB, std::nullopt, 200 * kMiB).trouble == Trouble::thrashing);
  CHECK(!forecast_at_limit(20 * kMiB, 0.05, 0).level);
  CHECK(!forecast_at_limit(20 * kMiB, std::nullopt, kMiB).level);
  CHECK(!forecast_at_limit(900 * kMiB, 0.6, 200 * kMiB).level);  // files that are larger than the memory
}

TEST_CASE("series: hours of points stay few, and keep their shape") {
  AgingSeries series;
  for (int tick = 0; tick <= 200'000; ++tick) series.add(tick * 100ms, tick);
  CHECK(series.points_in(24h) < 320);
  for (const Nanos age : {1s, 60s, 3600s, 9000s}) CHECK(std::abs(series.rise_over(age) - age / 100ms) <= 1);
}

}  // namespace
}  // namespace leakwatch
