#include <algorithm>
#include <utility>

#include "judge/findings/rules.h"

namespace leakwatch {

void drop_superseded(Facts& facts) {
  if (facts.superseded.empty()) return;
  std::vector<Test> all = std::exchange(facts.report.tests, {});
  std::vector<bool> dropped(all.size());
  for (const int test : std::exchange(facts.superseded, {})) dropped[test] = true;

  // A dropped test's place is that of the nearest test around it, which always began earlier.
  std::vector<std::optional<int>> places(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i].parent = all[i].parent ? places[*all[i].parent] : std::nullopt;
    places[i] = dropped[i] ? all[i].parent : std::optional<int>(facts.report.tests.size());
    if (!dropped[i]) facts.report.tests.push_back(std::move(all[i]));
  }
  facts.report.run.test_count = std::ssize(facts.report.tests);

  const auto renumber = [&](std::vector<int>& tests) {
    std::erase_if(tests, [&](int test) { return !places[test]; });
    for (int& test : tests) test = *places[test];
  };
  for (Death& death : facts.deaths) {
    renumber(death.tests);
    if (death.thread) renumber(death.thread->tests);
  }
  for (KeptMemory& kept : facts.kept) {
    renumber(kept.blame.tests);
    kept.after_test = places[kept.after_test].value_or(0);
    if (kept.blame.phase == Phase::test && kept.blame.tests.empty()) kept.blame.phase = Phase::start_up;
  }
  for (Leftover& leftover : facts.leftovers) {
    renumber(leftover.blame.tests);
    if (leftover.outlived_run && leftover.blame.tests.empty()) leftover.blame.phase = Phase::start_up;
  }
  // The rest of what a file left outside its tests is its runner's: workers that were about to end.
  std::erase_if(facts.leftovers, [](const Leftover& leftover) {
    return leftover.blame.phase == Phase::test && leftover.blame.tests.empty();
  });
}

}  // namespace leakwatch
