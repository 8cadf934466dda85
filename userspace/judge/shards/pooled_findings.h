#pragma once

#include <vector>

#include "model/report.h"

namespace leakwatch {

// Joins the findings of one cause that several shards have, and judges them over all. `whole` has the
// shards' tests.
std::vector<Finding> pool_findings(std::vector<std::vector<Finding>> by_shard, const Report& whole);

}  // namespace leakwatch
