#include "judge/compare/other_mode.h"

#include <algorithm>

namespace leakwatch {
namespace {

// Both modes read these from the process itself, or from its adapter. Other memory, the probes may have
// judged by its heap, and basic mode by its pages.
bool is_seen_alike(const Finding& finding) {
  switch (finding.kind) {
    case FindingKind::handles:
    case FindingKind::threads:
    case FindingKind::processes:
    case FindingKind::tasks: return finding.fate == Fate::held && finding.severity > Severity::note;
    case FindingKind::memory: return !finding.held_by.empty();
    default: return false;
  }
}

bool saw_the_same_runners(const Run& before, const Run& after) {
  return std::ranges::all_of(after.runners, [&](const RunnerView& runner) {
    return std::ranges::any_of(before.runners, [&](const RunnerView& seen) {
      return seen.name == runner.name && seen.resolution == runner.resolution;
    });
  });
}

// An earlier finding of its kind may be this one under another name: if it has the same tests, or if it has
// no successor. What a left thread takes, the probes blame on that thread's test and basic mode on later
// ones.
bool may_be_an_old_one(const Finding& finding, const std::vector<FindingChange>& changes) {
  return std::ranges::any_of(changes, [&](const FindingChange& other) {
    if (!other.before || other.before->kind != finding.kind) return false;
    return !other.after ||
           std::ranges::find_first_of(finding.tests, other.before->tests) != finding.tests.end();
  });
}

}  // namespace

void doubt_changes_between_modes(const Report& before, const Report& after,
                                 std::vector<FindingChange>& changes) {
  if (before.run.mode == after.run.mode) return;
  const bool can_be_new = saw_the_same_runners(before.run, after.run);
  for (FindingChange& entry : changes) {
    if (entry.change == Change::same) continue;
    const bool is_new = entry.change == Change::appeared &&
                        (entry.after->severity == Severity::fatal ||
                         (can_be_new && is_seen_alike(*entry.after) && !entry.after->tests.empty() &&
                          !may_be_an_old_one(*entry.after, changes)));
    if (is_new) continue;
    entry.change = Change::unchecked;
    entry.new_tests.clear();
    entry.new_causes.clear();
  }
}

}  // namespace leakwatch
