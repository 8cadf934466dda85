#pragma once

#include <cstdint>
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

// While it lives, a program that this thread starts keeps CAP_SYS_PTRACE, which an exec would take from
// anyone but root. Under Yama, no process can trace another that is not its child without it.
struct TracingHeir {
  TracingHeir();
  TracingHeir(const TracingHeir&) = delete;
  ~TracingHeir();
};

// To the hard limit, which it returns.
std::int64_t raise_descriptor_limit();

}  // namespace leakwatch
