#pragma once

#include <span>
#include <vector>

#include "model/facts.h"

namespace leakwatch {

inline constexpr std::size_t kMaxLeftoverRowsOfTest = 24;
inline constexpr std::size_t kMaxLeftoverRows = 10'000;

// What each test left, for its own timeline. A test's rows are merged until they fit, so its counts stay
// whole. Past the limit in all, the tests that left least have no rows.
std::vector<TestLeftover> leftovers_by_test(std::span<const Leftover> leftovers);

}  // namespace leakwatch
