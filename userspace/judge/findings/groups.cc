#include "judge/findings/groups.h"

#include <algorithm>
#include <unordered_set>

#include "judge/findings/rules.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kLongestListOfThings = 120;
constexpr std::size_t kMaxGroupsSearched = 300;

struct OpenGroup {
  FindingGroup group;
  std::unordered_set<std::string> tests;
};

bool can_share_a_cause(const Finding& finding) {
  const FindingKind kind = finding.kind;
  if (!finding.victims.empty()) return false;
  return is_counted(kind) || kind == FindingKind::memory || kind == FindingKind::slope ||
         kind == FindingKind::tmpfs;
}

// The project's function that made the most of it, if that is known.
const Frame* main_caller(const Finding& finding) {
  return finding.causes.empty() || finding.causes.front().caller.file.empty()
             ? nullptr
             : &finding.causes.front().caller;
}

bool made_in_one_place(const Finding& a, const Finding& b) {
  const Frame* first = main_caller(a);
  const Frame* second = main_caller(b);
  if (!first || !second || first->function != second->function || first->file != second->file) return false;
  // Things of one kind from two lines are two mistakes. Nameless functions cannot be told apart.
  const bool needs_the_line = a.kind == b.kind || first->function.empty() || first->function.starts_with('<');
  return first->line == second->line || !needs_the_line;
}

bool belongs_to(const Finding& finding, const std::vector<std::string>& tests, const OpenGroup& open) {
  const Finding& lead = open.group.lead();
  if (!can_share_a_cause(lead) || lead.one_of != finding.one_of ||
      lead.allowed_because != finding.allowed_because)
    return false;
  const std::size_t shared =
      std::ranges::count_if(tests, [&](const std::string& test) { return open.tests.contains(test); });
  // One function may make two mistakes, which different tests run into.
  const bool may_be_one = lead.kind == finding.kind || shared > 0 || tests.empty() || open.tests.empty();
  const bool has_one_fate =
      lead.fate == finding.fate || (is_by_finaliser(lead.fate) && is_by_finaliser(finding.fate));
  // A lesser finding from the very line of a leak is more of that leak, unless repeats have cleared it.
  const bool is_as_grave =
      lead.severity == finding.severity || (lead.kind == finding.kind && finding.confirmed.value_or(true));
  if (may_be_one && has_one_fate && is_as_grave && made_in_one_place(lead, finding)) return true;

  // Memory is measured in pages, so it may miss a few of the tests, or have a few more.
  const bool blames_more = shared < tests.size();
  const bool is_new_kind = std::ranges::count(open.group.findings, finding.kind, &Finding::kind) == 0;
  return is_new_kind && shared > 0 && 4 * shared >= 3 * std::max(tests.size(), open.tests.size()) &&
         (!blames_more || finding.severity == lead.severity);
}

void add_to_group(FindingGroup& group, const Finding& finding) {
  const auto whole = std::ranges::find(group.findings, finding.kind, &Finding::kind);
  if (whole == group.findings.end()) return group.findings.push_back(finding);
  constexpr std::string_view kMore = ", and more";
  if (!contains(whole->what, finding.what) && !whole->what.ends_with(kMore)) {
    const bool fits = whole->what.size() + finding.what.size() < kLongestListOfThings;
    whole->what += fits ? ", " + finding.what : std::string(kMore);
  }
  if (finding.count) whole->count = whole->count.value_or(0) + *finding.count;
  if (finding.bytes) whole->bytes = whole->bytes.value_or(0) + *finding.bytes;
  whole->stacks.insert(whole->stacks.end(), finding.stacks.begin(), finding.stacks.end());
  whole->causes.insert(whole->causes.end(), finding.causes.begin(), finding.causes.end());
  add_holders(*whole, finding.held_by);
}

}  // namespace

std::vector<std::string> holders_of(const FindingGroup& group) {
  Finding all;
  for (const Finding& finding : group.findings) add_holders(all, finding.held_by);
  return all.held_by;
}

std::vector<FindingGroup> group_findings(const Report& report) {
  std::vector<OpenGroup> open;
  for (const Finding& finding : report.findings) {
    const std::vector<std::string> tests = full_test_names(finding);
    const auto searched =
        open.begin() + (can_share_a_cause(finding) ? std::min(open.size(), kMaxGroupsSearched) : 0);
    const auto found = std::find_if(open.begin(), searched,
                                    [&](const OpenGroup& g) { return belongs_to(finding, tests, g); });
    OpenGroup& home = found == searched ? open.emplace_back() : *found;
    add_to_group(home.group, finding);
    for (const std::string& test : tests) {
      if (home.tests.insert(test).second) home.group.tests.push_back(test);
    }
  }
  std::vector<FindingGroup> groups;
  groups.reserve(open.size());
  for (OpenGroup& each : open) groups.push_back(std::move(each.group));
  return groups;
}

}  // namespace leakwatch
