#pragma once

#include <string_view>
#include <vector>

#include "model/finding.h"

namespace leakwatch {

// Patterns share a finding if the same tests left them, which may be so in only some of the shards. This
// undoes that.
std::vector<Finding> split_by_pattern(Finding finding, std::string_view directory);

// The sum of findings of one kind. It has the words and the severity of the worst.
Finding join_findings(std::vector<const Finding*> parts);

}  // namespace leakwatch
