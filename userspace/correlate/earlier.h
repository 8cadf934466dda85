#pragma once

#include <vector>

#include "model/facts.h"

// Joins what an agent saw of a run to what the agent before it had saved.
namespace leakwatch {

// Puts the earlier tests, timeline and peaks first.
void prepend_earlier(Facts& facts, const Report& earlier);

}  // namespace leakwatch
