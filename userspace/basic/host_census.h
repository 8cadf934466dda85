#pragma once

#include <vector>

#include "model/event.h"

// Every process that /proc shows to this user.
namespace leakwatch {

// Their runs are left for the caller to fill in.
std::vector<CensusRow> take_host_census();

std::vector<int> children_by_census(int parent_pid);

}  // namespace leakwatch
