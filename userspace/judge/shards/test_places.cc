#include "judge/shards/test_places.h"

#include <map>

namespace leakwatch {

std::vector<TestPlace> places_of_tests(const Report& report) {
  const std::vector<Shard>& shards = report.run.shards;
  std::map<std::pair<int, int>, int> processes;
  std::vector<TestPlace> places;
  places.reserve(report.tests.size());
  int shard = 0;
  for (const Test& test : report.tests) {
    while (shard + 1 < std::ssize(shards) && shards[shard + 1].first_test <= std::ssize(places)) ++shard;
    const auto numbered = processes.try_emplace({shard, test.pid}, static_cast<int>(processes.size()));
    places.push_back({shard, numbered.first->second});
  }
  return places;
}

}  // namespace leakwatch
