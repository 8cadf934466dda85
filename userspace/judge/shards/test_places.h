#pragma once

#include <vector>

#include "model/report.h"

namespace leakwatch {

// Where a test ran. Pids recur from host to host, so a merged report's processes need numbers of their own.
struct TestPlace {
  int shard = 0;
  int process = 0;  // they count from 0
};

// One for each of the report's tests.
std::vector<TestPlace> places_of_tests(const Report& report);

}  // namespace leakwatch
