#pragma once

#include "judge/compare/changes.h"

namespace leakwatch {

// One entry for each finding of `after`, with the finding of `before` that is about the same thing, if any
// is. How it has changed is not judged.
std::vector<FindingChange> pair_findings(const Report& before, const Report& after);

}  // namespace leakwatch
