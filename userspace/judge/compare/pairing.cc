#include "judge/compare/pairing.h"

#include <algorithm>
#include <deque>
#include <map>
#include <unordered_set>

#include "model/text.h"

namespace leakwatch {
namespace {

std::string_view subject_of(const Finding& finding) {
  return finding.subject.empty() ? finding.what : finding.subject;
}

// The same in a checkout, or a temporary folder, that is somewhere else.
std::string_view file_name_of(const Finding& finding) {
  const std::string_view name = base_name(subject_of(finding));
  return finding.kind == FindingKind::handles && !name.starts_with('*') ? name : "";
}

std::string_view first_culprit_of(const Finding& finding) {
  return finding.tests.empty() || !finding.count ? std::string_view()
                                                 : *std::ranges::min_element(finding.tests);
}

bool is_part_of(const Finding& after, const Finding& before) {
  return after.count < before.count && contains(before.what, base_name(subject_of(after)));
}

// Pairs findings of one kind that have the same key, which is not empty, and that `fit`.
void pair_by(std::string_view (*key_of)(const Finding&),
             bool (*fit)(const Finding& after, const Finding& before), std::vector<FindingChange>& changes,
             std::vector<const Finding*>& unpaired) {
  std::map<std::pair<FindingKind, std::string_view>, std::deque<const Finding*>> earlier;
  for (const Finding* finding : unpaired) earlier[{finding->kind, key_of(*finding)}].push_back(finding);
  std::unordered_set<const Finding*> taken;
  for (FindingChange& change : changes) {
    if (change.before || key_of(*change.after).empty()) continue;
    auto& candidates = earlier[{change.after->kind, key_of(*change.after)}];
    if (candidates.empty() || !fit(*change.after, *candidates.front())) continue;
    taken.insert(change.before = candidates.front());
    candidates.pop_front();
  }
  std::erase_if(unpaired, [&](const Finding* finding) { return taken.contains(finding); });
}

}  // namespace

std::vector<FindingChange> pair_findings(const Report& before, const Report& after) {
  std::vector<FindingChange> changes;
  changes.reserve(after.findings.size());
  for (const Finding& finding : after.findings) changes.push_back({.after = &finding});
  std::vector<const Finding*> unpaired;
  unpaired.reserve(before.findings.size());
  for (const Finding& finding : before.findings) unpaired.push_back(&finding);

  const auto always = [](const Finding&, const Finding&) { return true; };
  pair_by(subject_of, always, changes, unpaired);
  pair_by(file_name_of, always, changes, unpaired);
  // Several objects that the same tests left go by the first of them, which may have been fixed.
  pair_by(first_culprit_of, is_part_of, changes, unpaired);
  return changes;
}

}  // namespace leakwatch
