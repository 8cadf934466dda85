#pragma once

#include <string>
#include <vector>

#include "model/report.h"

namespace leakwatch {

// `unchecked`: it is gone, but the later run could not have shown it; or the earlier did not look for it.
enum class Change { appeared, worse, same, better, fixed, unchecked };
constexpr auto names(Change) { return std::array{"new", "worse", "same", "better", "fixed", "unchecked"}; }

// Points into the two reports. One side is null where only the other has the finding.
struct FindingChange {
  Change change = Change::same;
  const Finding* before = nullptr;
  const Finding* after = nullptr;
  std::vector<std::string> new_tests;  // of a worse finding, the culprits that it did not have
  std::vector<Cause> new_causes;       // of a new or worse one, those that the earlier run did not have
};

// One for each finding of `after`, in order, and then one for each that only `before` has. The order
// of the tests, and which worker ran which, make no difference.
std::vector<FindingChange> finding_changes(const Report& before, const Report& after);

}  // namespace leakwatch
