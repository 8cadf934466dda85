#pragma once

#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "judge/shards/test_places.h"

namespace leakwatch {

// Things of a pattern, with tests to blame for them.
bool is_leftover_of_tests(const Finding& finding);

// Whether more of the same would make it graver: nothing but its amount speaks for it.
bool may_be_too_rare(const Finding& finding);

// The rules of recurrence, over the tests of all shards. It has only what their reports kept, and no facts.
// It refers to the merged report.
class RecurrenceJudge {
 public:
  explicit RecurrenceJudge(const Report& whole);

  // For a finding that was joined from several shards'. It never lowers it.
  void raise_severity(Finding& finding) const;

  // One test function's memory, of which each shard saw too little.
  void judge_kept_memory(std::vector<Finding>& findings) const;

 private:
  using TestIndexes = std::vector<std::size_t>;

  TestIndexes tests_of(const Finding& finding) const;
  std::int64_t count_places(const TestIndexes& tests, int TestPlace::*part) const;
  Severity severity_of_leftovers(const Finding& finding, const TestIndexes& tests) const;
  bool may_be_lines_to_helpers(const Finding& finding, const TestIndexes& tests) const;
  TestIndexes steady_keepers(const TestIndexes& family) const;

  const std::vector<Test>& tests_;
  const Thresholds& thresholds_;
  const std::vector<TestPlace> places_;
  std::int64_t process_count_ = 0;
  std::unordered_map<std::string_view, TestIndexes> by_name_;
  std::map<std::string, TestIndexes> by_family_;
};

}  // namespace leakwatch
