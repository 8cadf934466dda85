#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/host_settings.h"

namespace leakwatch {

// What an operator's rule can ask about a process.
struct ProcessTraits {
  std::string command;
  unsigned uid = 0;
  std::string user;
  std::string cgroups;  // the text of /proc/PID/cgroup
  std::vector<std::string> environment;
};

// Whether the rule could match a process with this command line, which costs nothing to know.
bool may_match(const DiscoveryRule& rule, std::string_view command);

// A rule that ignores the process wins over any that does not. Null if none matches.
const DiscoveryRule* matching_rule(std::span<const DiscoveryRule> rules, const ProcessTraits& process);

}  // namespace leakwatch
