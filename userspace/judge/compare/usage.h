#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/report.h"

// A run's figures by test name, which is all that two runs have in common. It refers to the report.
namespace leakwatch {

// Differences below these are noise, whatever their proportion.
inline constexpr Bytes kMemoryNoise = 32 * kMiB;
inline constexpr Bytes kTestNoise = 4 * kMiB;

// By more than a quarter, and by more than `noise`.
constexpr bool clearly_more(std::int64_t now, std::int64_t before, std::int64_t noise) {
  return now - before > noise && now - before > before / 4;
}

constexpr bool about_equal(std::int64_t a, std::int64_t b, std::int64_t noise) {
  return !clearly_more(a, b, noise) && !clearly_more(b, a, noise);
}

// The same for memory, where a small amount that has more than doubled is no noise either.
constexpr bool clearly_more_memory(Bytes now, Bytes before) {
  return clearly_more(now, before, kMemoryNoise) || (now - before > kTestNoise && now > 2 * before);
}

struct TestUsage {
  Bytes peak_bytes = 0;
  Bytes kept_bytes = 0;
  std::int64_t handles_left = 0;
  int process = 0;  // tells apart those that ran tests

  void add(const Test& test);  // a name may run more than once
};

struct RunUsage {
  explicit RunUsage(const Report& report);

  bool ran(std::string_view name) const { return tests.contains(name); }
  TestUsage of(std::string_view name) const;  // zeros if it did not run

  std::unordered_map<std::string_view, TestUsage> tests;
  TestUsage total;
  std::size_t workers = 0;  // processes that ran more than one test
};

// How much a figure changed in each test, where that is above `noise`. What is set up once falls to
// whichever test comes first, so a gain and a loss that offset each other are left out.
using Shifts = std::unordered_map<std::string_view, std::int64_t>;
Shifts real_shifts(const RunUsage& before, const RunUsage& after, std::int64_t TestUsage::*figure,
                   std::int64_t noise);

}  // namespace leakwatch
