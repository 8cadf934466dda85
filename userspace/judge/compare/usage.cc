#include "judge/compare/usage.h"

#include <algorithm>
#include <set>

#include "judge/shards/test_places.h"

namespace leakwatch {
namespace {

// By size and then by name, so that no result depends on the order of a hash table.
using ShiftsBySize = std::set<std::pair<std::int64_t, std::string_view>>;

std::int64_t sum_of_shifts(const ShiftsBySize& shifts) {
  std::int64_t sum = 0;
  for (const auto& [size, name] : shifts) sum += size;
  return sum;
}

// Whether what some tests lost is, all told, what others gained.
bool merely_moved(const ShiftsBySize& gains, const ShiftsBySize& losses, std::int64_t noise) {
  const std::int64_t gained = sum_of_shifts(gains);
  const std::int64_t lost = sum_of_shifts(losses);
  return std::abs(gained - lost) <= std::min(noise + lost / 20, lost / 4);
}

void drop_offsetting_pairs(ShiftsBySize& gains, ShiftsBySize& losses) {
  for (auto gain = gains.begin(); gain != gains.end();) {
    const auto loss = losses.lower_bound({gain->first - gain->first / 5, {}});
    if (loss != losses.end() && about_equal(gain->first, loss->first, 0)) {
      losses.erase(loss);
      gain = gains.erase(gain);
    } else {
      ++gain;
    }
  }
}

}  // namespace

void TestUsage::add(const Test& test) {
  peak_bytes = std::max(peak_bytes, test.peak_bytes);
  kept_bytes += test.kept_bytes;
  handles_left += test.handles_left;
}

RunUsage::RunUsage(const Report& report) {
  std::unordered_map<int, int> tests_by_process;
  const std::vector<TestPlace> places = places_of_tests(report);
  for (auto place = places.begin(); const Test& test : report.tests) {
    TestUsage& usage = tests[test.name];
    usage.add(test);
    usage.process = place++->process;
    if (!test.parent) total.add(test);
    if (++tests_by_process[usage.process] == 2) ++workers;
  }
}

TestUsage RunUsage::of(std::string_view name) const {
  const auto found = tests.find(name);
  return found == tests.end() ? TestUsage{} : found->second;
}

Shifts real_shifts(const RunUsage& before, const RunUsage& after, std::int64_t TestUsage::*figure,
                   std::int64_t noise) {
  ShiftsBySize gains;
  ShiftsBySize losses;
  const auto note = [&](std::string_view name) {
    const std::int64_t shift = after.of(name).*figure - before.of(name).*figure;
    if (std::abs(shift) > noise) (shift > 0 ? gains : losses).emplace(std::abs(shift), name);
  };
  for (const auto& [name, usage] : after.tests) note(name);
  for (const auto& [name, usage] : before.tests) note(name);

  if (merely_moved(gains, losses, noise)) return {};
  drop_offsetting_pairs(gains, losses);
  Shifts shifts;
  for (const auto& [size, name] : gains) shifts[name] = size;
  for (const auto& [size, name] : losses) shifts[name] = -size;
  return shifts;
}

}  // namespace leakwatch
