#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/facts.h"
#include "model/run_settings.h"

// What the rules for memory share.
namespace leakwatch {

// A leak of live heap that is too small to be judged by its size.
inline constexpr Bytes kSmallLeak = 8 * kMiB;
inline constexpr int kStepsOfASmallLeak = 5;

// The evidence, or its start, of findings that only more tests would make graver.
inline constexpr std::string_view kMayBeBuiltOnce =
    "It is still alive, but may be built only once; --confirm would tell.";
inline constexpr std::string_view kLiveHeapGrew = "The live heap grew by about";

using KeptGroup = std::vector<const KeptMemory*>;

Bytes sum_of(const KeptGroup& group, const std::function<bool(const KeptMemory&)>& counts = nullptr);

// Half of the group's bytes are in steps at least this large.
Bytes typical_step(KeptGroup group);

bool may_be_a_library(const KeptMemory& kept);
bool is_in_a_bounded_cache(const KeptGroup& group);

// Why the memory may be no leak, where some doubt covers more than `spare_bytes` of it.
std::string_view doubt_about(const KeptGroup& group, Bytes spare_bytes);

// The chains that hold a fair part of `bytes`, heaviest first.
std::vector<std::string> heaviest_chains(const std::vector<MemoryHolder>& holders, Bytes bytes);

// Blames the group's tests, as a note. `subject` is what they have in common.
Finding memory_finding(const std::string& subject, const KeptGroup& group, const Facts& facts);

// The live heap is exact, so its rules look at far less than pages allow. A user who raised a threshold
// wants to hear of nothing below it, and gets that instead.
Bytes least_heap_bytes(const Thresholds& thresholds, Bytes usual);
Bytes least_heap_step(const Thresholds& thresholds, Bytes usual);

// How the tests of one group kept memory, in the process where most of them did.
struct GrowthShape {
  int keeping = 0;  // how many tests kept some
  int span = 0;     // how many of the group ran from the first of those to the last
  int after = 0;    // how many ran later, and kept none

  bool levels_off() const { return keeping >= 2 && after >= std::max(2, span / 4); }
  bool is_unbroken() const { return 2 * keeping >= span; }
};

// `members` is every test of the group, in the order in which they began.
GrowthShape shape_of(const KeptGroup& group, const std::vector<int>& members, const std::vector<Test>& tests);

// Growth that names no test. `unblamed` is what no finding has taken.
std::optional<Finding> judge_slope(const KeptGroup& unblamed, const Facts& facts,
                                   const Thresholds& thresholds);

}  // namespace leakwatch
