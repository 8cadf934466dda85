#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/finding.h"
#include "model/incident.h"
#include "model/limits.h"

namespace leakwatch {

// How much of what a limit counts one test holds.
struct LimitShare {
  std::string test;
  std::int64_t count = 0;
};

// The part of it that is used.
double limit_fullness(const Limit& limit);

// A warning from 80% of the limit, critical from 95%.
std::optional<AlertLevel> limit_level(const Limit& limit);

// "pytest (pid 7) uses 830 of 1,024 descriptors (RLIMIT_NOFILE)"
std::string limit_headline(std::string_view user, const Limit& limit);

// The tests that hold a real part of the limit, most first. Empty if tests hold little of it.
std::vector<LimitShare> main_holders(std::vector<LimitShare> shares, const Limit& limit);

// "test_a holds 800", or "40 tests hold 800, test_a the most".
std::string describe_holders(const std::vector<LimitShare>& holders);

// The calls that one limit refused in one run.
class Refusals {
 public:
  // `shares` is who held what when the first call was refused.
  explicit Refusals(std::vector<LimitShare> shares) : shares_(std::move(shares)) {}

  // The test that made a call.
  void note(const std::string& test);
  Finding finding(const Limit& limit) const;

 private:
  std::vector<LimitShare> shares_;
  std::vector<std::string> refused_;
};

}  // namespace leakwatch
