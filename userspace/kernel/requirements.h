#pragma once

#include <string>
#include <vector>

#include "model/result.h"

namespace leakwatch {

// Something that the probes need of the host: what was found, or what is wrong and the fix.
struct Requirement {
  std::string name;
  Result<std::string> outcome;
};

// Tries each feature rather than comparing versions. Stops at the first that is missing.
std::vector<Requirement> check_requirements();

bool has_capability(int capability);

// Leaves a root process running as `uid`, with only the capabilities that watching takes.
Result<> become_user_keeping_probes(unsigned uid, unsigned gid);

}  // namespace leakwatch
