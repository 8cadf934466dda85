#include "judge/findings/kept_memory.h"

#include <algorithm>
#include <set>

#include "judge/findings/rules.h"

namespace leakwatch {
namespace {

constexpr int kDataPerCodeByte = 8;  // the most that loading a library is taken to cost
constexpr std::size_t kMaxChainsOfMemory = 4;

// An adapter may trace only some of the memory to its holder.
bool is_telling_sample(Bytes traced, Bytes bytes) {
  return traced >= bytes / 100 && traced >= std::min(bytes / 2, 256 * kKiB);
}

}  // namespace

Bytes sum_of(const KeptGroup& group, const std::function<bool(const KeptMemory&)>& counts) {
  Bytes bytes = 0;
  for (const KeptMemory* kept : group) bytes += !counts || counts(*kept) ? kept->bytes : 0;
  return bytes;
}

Bytes typical_step(KeptGroup group) {
  std::ranges::sort(group, std::greater(), &KeptMemory::bytes);
  Bytes half = sum_of(group) / 2;
  return (*std::ranges::find_if(group, [&](const KeptMemory* kept) { return (half -= kept->bytes) <= 0; }))
      ->bytes;
}

bool may_be_a_library(const KeptMemory& kept) { return kept.bytes <= kept.code_bytes * kDataPerCodeByte; }

bool is_in_a_bounded_cache(const KeptGroup& group) {
  Bytes bounded = 0;
  Bytes all = 0;
  for (const KeptMemory* kept : group) {
    for (const MemoryHolder& holder : kept->holders) {
      bounded += holder.bounded ? holder.bytes : 0;
      all += holder.bytes;
    }
  }
  return 2 * bounded > all && is_telling_sample(bounded, sum_of(group));
}

std::string_view doubt_about(const KeptGroup& group, Bytes spare_bytes) {
  if (sum_of(group, &KeptMemory::may_be_garbage) > spare_bytes) {
    return "It may be garbage, or free memory that the runtime keeps: no adapter has counted what is alive.";
  }
  if (sum_of(group, may_be_a_library) > spare_bytes) {
    return "A library was loaded meanwhile, and may account for it; load it before the tests to tell.";
  }
  if (sum_of(group, [](const KeptMemory& kept) { return kept.fate != Fate::held; }) > spare_bytes) {
    return "It was released after the last test, perhaps by a fixture; a passing run would tell.";
  }
  return {};
}

std::vector<std::string> heaviest_chains(const std::vector<MemoryHolder>& holders, Bytes bytes) {
  std::map<std::string, Bytes> sums;
  // An adapter need not know how much a chain holds.
  for (const MemoryHolder& holder : holders) sums[holder.chain] += holder.bytes > 0 ? holder.bytes : bytes;
  std::vector<std::pair<std::string, Bytes>> ranked(sums.begin(), sums.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& sum) { return sum.second; });
  Bytes traced = 0;
  for (const auto& [chain, held] : ranked) traced += held;
  std::vector<std::string> chains;
  for (auto& [chain, held] : ranked) {
    if (held >= traced / 8 && is_telling_sample(held, bytes) && chains.size() < kMaxChainsOfMemory)
      chains.push_back(std::move(chain));
  }
  return chains;
}

Finding memory_finding(const std::string& subject, const KeptGroup& group, const Facts& facts) {
  std::map<int, std::int64_t> weights;
  std::vector<OriginShare> origins;
  std::vector<MemoryHolder> holders;
  for (const KeptMemory* kept : group) {
    for (const int test : kept->blame.tests) weights[test] += kept->bytes;
    std::ranges::copy(kept->origins, std::back_inserter(origins));
    std::ranges::copy(kept->holders, std::back_inserter(holders));
  }
  const Bytes bytes = sum_of(group);
  const bool by_left_thread = 2 * sum_of(group, &KeptMemory::by_left_thread) > bytes;
  Finding finding{
      .kind = FindingKind::memory,
      .tests = names_by_weight(weights, facts.report.tests),
      .bytes = bytes,
      .what = by_left_thread ? "memory taken by a thread that outlived its test" : "memory never given back",
      .subject = "memory of " + subject,
      .advice = by_left_thread ? "Stop and join the thread in the test's teardown." : "",
      .one_of = group.front()->blame.tests.size() > 1,
      .held_by = heaviest_chains(holders, bytes),
      .origins = std::move(origins)};
  for (const auto& [test, weight] : weights) note_package(finding, facts.report.tests[test]);
  return finding;
}

Bytes least_heap_bytes(const Thresholds& thresholds, Bytes usual) {
  const bool raised = thresholds.memory_bytes > Thresholds{}.memory_bytes;
  return raised ? thresholds.memory_bytes : std::min(thresholds.memory_bytes, usual);
}

Bytes least_heap_step(const Thresholds& thresholds, Bytes usual) {
  const bool raised = thresholds.step_bytes > Thresholds{}.step_bytes;
  return raised ? thresholds.step_bytes : std::min(thresholds.step_bytes, usual);
}

GrowthShape shape_of(const KeptGroup& group, const std::vector<int>& members,
                     const std::vector<Test>& tests) {
  std::map<int, std::set<int>> keeping_by_pid;
  for (const KeptMemory* kept : group) {
    const int test = kept->blame.tests.front();
    keeping_by_pid[tests[test].pid].insert(test);
  }
  const auto most =
      std::ranges::max_element(keeping_by_pid, {}, [](const auto& in) { return in.second.size(); });
  const std::set<int>& keeping = most->second;
  GrowthShape shape{.keeping = static_cast<int>(keeping.size())};
  for (const int test : members) {
    if (tests[test].pid != most->first || tests[test].outcome == "skipped" || test < *keeping.begin())
      continue;
    ++(test <= *keeping.rbegin() ? shape.span : shape.after);
  }
  return shape;
}

}  // namespace leakwatch
