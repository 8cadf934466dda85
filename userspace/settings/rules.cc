#include "settings/rules.h"

#include <algorithm>

#include "model/text.h"

namespace leakwatch {
namespace {

bool user_matches(const DiscoveryRule& rule, const ProcessTraits& process) {
  return rule.user.empty() || glob_match(rule.user, process.user) || rule.user == std::to_string(process.uid);
}

bool cgroup_matches(const DiscoveryRule& rule, const ProcessTraits& process) {
  return rule.cgroup.empty() || std::ranges::any_of(split(process.cgroups, '\n'), [&](std::string_view line) {
           return glob_match(rule.cgroup, line.substr(std::min(line.find('/'), line.size())));
         });
}

bool environment_matches(const DiscoveryRule& rule, const ProcessTraits& process) {
  return rule.environment.empty() || std::ranges::any_of(process.environment, [&](const std::string& entry) {
           return glob_match(rule.environment, entry);
         });
}

}  // namespace

bool may_match(const DiscoveryRule& rule, std::string_view command) {
  return rule.command.empty() || glob_match(rule.command, command);
}

const DiscoveryRule* matching_rule(std::span<const DiscoveryRule> rules, const ProcessTraits& process) {
  const DiscoveryRule* first = nullptr;
  for (const DiscoveryRule& rule : rules) {
    const bool matches = may_match(rule, process.command) && user_matches(rule, process) &&
                         cgroup_matches(rule, process) && environment_matches(rule, process);
    if (matches && rule.ignore) return &rule;
    if (matches && !first) first = &rule;
  }
  return first;
}

}  // namespace leakwatch
