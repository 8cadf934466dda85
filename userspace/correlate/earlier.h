#pragma once

#include <vector>

#include "model/facts.h"

// Joins what an agent saw of a run to what the agent before it had saved.
namespace leakwatch {

// Puts the earlier tests, timeline and peaks first. Returns how far the later tests have moved.
int prepend_earlier(Report& report, const Report& earlier);
void prepend_earlier(Facts& facts, const Report& earlier);

// What the earlier tests still held may have been released during the gap, so it is at most suspect.
std::vector<Finding> findings_before_gap(std::vector<Finding> findings);

}  // namespace leakwatch
