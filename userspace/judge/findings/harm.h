#pragma once

#include <set>

#include "model/facts.h"
#include "model/port_facts.h"

namespace leakwatch {

// What a refused call came to. A test may provoke an error on purpose, and then it passes.
enum class Harm { none, possible, certain };

// A run's tests, as the rules for ports and disks need them. Those rules are given places in the run's own
// table, so this must be made before any test is dropped or added.
class TestOutcomes {
 public:
  explicit TestOutcomes(const Facts& facts);

  // Without the files and runners that only stood in for tests. Then none is left outside the tests.
  std::vector<int> real(std::vector<int> tests) const;
  const Test& operator[](int test) const { return report_.tests[test]; }

  // Of a call that one of these tests made.
  Harm harm_to(const std::vector<int>& refused) const;
  // Adds those that did not pass to the finding's victims.
  void add_victims(Finding& finding, const std::vector<int>& refused) const;
  // Whether a test of one is a test of the other, or ran inside it.
  bool overlap(const std::vector<int>& a, const std::vector<int>& b) const;

  // Blames the tests that have the bulk of it, largest first.
  void blame(Finding& finding, const AmountByTests& amounts) const;

 private:
  Harm harm_to_one(const Test& test) const;
  bool is_inside(int test, int outer) const;

  const Report& report_;
  std::set<int> superseded_;
  std::map<int, bool> process_failed_;  // by pid
  bool some_test_failed_ = false;
};

// For the evidence of a finding whose harm is only possible.
inline constexpr std::string_view kUnknownOutcome =
    "The run failed, but its runner did not say which tests did.";

}  // namespace leakwatch
