#include "settings/rules.h"

#include <doctest/doctest.h>

namespace leakwatch {
namespace {

const ProcessTraits kNightly{
    "sh ./nightly all", 1001, "ci", "4:memory:/a\n0::/ci.slice/job-7\n", {"A=1", "CI=true"}};

bool rule_fits(const DiscoveryRule& rule) { return matching_rule({&rule, 1}, kNightly) != nullptr; }

}  // namespace

TEST_CASE("a rule matches only where each of its patterns does") {
  CHECK(rule_fits({.command = "*nightly*", .user = "ci", .cgroup = "/ci.slice/*", .environment = "CI=t*"}));
  CHECK(rule_fits({.user = "1001"}));
  CHECK_FALSE(rule_fits({.command = "nightly"}));
  CHECK_FALSE(rule_fits({.command = "*nightly*", .user = "root"}));
  CHECK_FALSE(rule_fits({.user = "ci", .cgroup = "/user.slice/*"}));
  CHECK_FALSE(rule_fits({.user = "ci", .environment = "I=*"}));
}

TEST_CASE("a rule that ignores wins, wherever it stands") {
  const std::vector<DiscoveryRule> rules{{.user = "ci"}, {.environment = "A=*", .ignore = true}};
  CHECK(matching_rule(rules, kNightly) == &rules[1]);
}

}  // namespace leakwatch
