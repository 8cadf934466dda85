#pragma once

#include <vector>

#include "judge/compare/changes.h"

namespace leakwatch {

// The kernel's view and basic mode name, group and blame the same leak differently. So where two runs were
// watched in different modes, nothing is fixed, better or worse, and a finding is new only where the mode
// cannot be the reason. The rest become `unchecked`.
void doubt_changes_between_modes(const Report& before, const Report& after,
                                 std::vector<FindingChange>& changes);

}  // namespace leakwatch
