#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "model/result.h"

namespace leakwatch {

using namespace std::chrono_literals;

// Signed, because most figures are differences.
using Bytes = std::int64_t;
inline constexpr Bytes kKiB = 1024;
inline constexpr Bytes kMiB = 1024 * kKiB;
inline constexpr Bytes kGiB = 1024 * kMiB;

// Every JSON reader takes a whole number up to this exactly, and a thousand of them can be added up.
inline constexpr std::int64_t kLargestFigure = std::int64_t{1} << 53;

// A length of time, or a moment on CLOCK_MONOTONIC, which the probes use too.
using Nanos = std::chrono::nanoseconds;

constexpr double to_seconds(Nanos time) { return std::chrono::duration<double>(time).count(); }
constexpr Nanos from_seconds(double seconds) {
  constexpr double kMost = 4e9;  // two of them still fit
  return Nanos(static_cast<std::int64_t>((seconds > kMost    ? kMost
                                          : seconds > -kMost ? seconds
                                                             : -kMost) *
                                         1e9));
}

// Sizes are binary however they are spelled: 400M, 400MiB, "400 mb", 1.5G. A bare number is bytes.
Result<Bytes> parse_size(std::string_view text);

// 500ms, 3s, 2m, "1 hour", 1h30m, 30d. The unit is required.
Result<Nanos> parse_duration(std::string_view text);

std::string format_size(Bytes bytes);          // "4.16 GiB", "78 MiB"
std::string format_duration(double seconds);   // "250 ms", "40 s", "12 min"
std::string format_count(std::int64_t count);  // "5,000"

// "1 test", "5,000 tests", "2 processes".
std::string count_of(std::int64_t count, std::string_view noun);

}  // namespace leakwatch
