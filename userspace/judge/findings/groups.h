#pragma once

#include <string>
#include <vector>

#include "model/report.h"

namespace leakwatch {

// Findings that one mistake explains, as when a client that is never closed holds a socket, a thread and
// its buffers. A person is shown them as one.
struct FindingGroup {
  std::vector<Finding> findings;   // one for each kind, worst first
  std::vector<std::string> tests;  // of them all, each with its package

  const Finding& lead() const { return findings.front(); }
};

// The chains that hold any of it, each once.
std::vector<std::string> holders_of(const FindingGroup& group);

// In the order of the report's findings.
std::vector<FindingGroup> group_findings(const Report& report);

}  // namespace leakwatch
