#include "judge/compare/changes.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "judge/compare/known_causes.h"
#include "judge/compare/other_mode.h"
#include "judge/compare/pairing.h"
#include "judge/compare/usage.h"

namespace leakwatch {
namespace {

constexpr Bytes kKeptNoise = kMiB / 2;  // below what makes a test a culprit
constexpr std::int64_t kCountNoise = 2;

using NameSet = std::unordered_set<std::string_view>;

// What a leftover process holds varies from run to run; how many there are does not.
bool is_sized_in_bytes(const Finding& finding) {
  return finding.bytes && !(is_counted(finding.kind) && finding.count);
}

bool clearly_larger(const Finding& a, const Finding& b) {
  if (is_sized_in_bytes(a) && is_sized_in_bytes(b)) return clearly_more_memory(*a.bytes, *b.bytes);
  return clearly_more(a.count.value_or(0), b.count.value_or(0), kCountNoise);
}

bool blames_kept_memory(const Finding& finding) {
  return finding.kind == FindingKind::memory && !finding.tests.empty();
}

// How a finding's culprits are spread over processes.
struct Spread {
  std::size_t processes = 0;
  std::int64_t most_in_one = 0;
};

Spread spread_of(const Finding& finding, const RunUsage& usage) {
  std::unordered_map<int, std::int64_t> culprits;
  std::int64_t most = 0;
  for (const std::string& test : finding.tests) most = std::max(most, ++culprits[usage.of(test).process]);
  return {culprits.size(), most};
}

// The causes that one function has in the two runs.
struct SameFunction {
  std::vector<const Cause*> now;
  std::set<const KnownCauses::Entry*> was;
  bool is_complete = true;  // nothing of its pattern was without an origin in the earlier run

  NameSet old_tests() const {
    NameSet tests;
    for (const auto* entry : was) {
      const auto& names = entry->cause.tests.empty() ? entry->finding->tests : entry->cause.tests;
      tests.insert(names.begin(), names.end());
    }
    return tests;
  }
};

// Lines move, so they are only counted. In the project's own code, one more is a new cause.
void add_new_lines(const SameFunction& function, std::vector<Cause>& new_causes) {
  std::set<std::optional<int>> old_lines;
  std::set<std::optional<int>> lines;
  for (const auto* entry : function.was) old_lines.insert(entry->cause.origin.line);
  for (const Cause* cause : function.now) {
    if (cause->origin == cause->caller) lines.insert(cause->origin.line);
  }
  if (!function.is_complete || lines.size() <= old_lines.size()) return;

  // The new line has only new tests, or else a new number.
  const NameSet old_tests = function.old_tests();
  std::vector<const Cause*> found;
  std::ranges::copy_if(function.now, std::back_inserter(found), [&](const Cause* cause) {
    return std::ranges::none_of(cause->tests,
                                [&](const std::string& test) { return old_tests.contains(test); });
  });
  if (found.empty()) {
    std::ranges::copy_if(function.now, std::back_inserter(found),
                         [&](const Cause* cause) { return !old_lines.contains(cause->origin.line); });
  }
  for (const Cause* cause : found) new_causes.push_back(*cause);
}

class FindingMatcher {
 public:
  FindingMatcher(const Report& before, const Report& after)
      : before_(before),
        after_(after),
        was_(before),
        now_(after),
        known_(before),
        kept_shifts_(real_shifts(was_, now_, &TestUsage::kept_bytes, kKeptNoise)) {}

  std::vector<FindingChange> changes() const {
    std::vector<FindingChange> changes = pair_findings(before_, after_);
    std::unordered_set<const Finding*> continued;
    for (FindingChange& change : changes) {
      change.change = judge_present(change);
      continued.insert(change.before);
      // Which things share a finding depends on the tests that left them.
      for (const Cause& cause : change.after->causes) {
        if (!is_counted(change.after->kind)) break;
        for (const auto* entry : known_.like(change.after->kind, cause)) continued.insert(entry->finding);
      }
      if (change.change == Change::appeared && !known_.looked_for(*change.after))
        change.change = Change::unchecked;
      if (change.change != Change::worse) change.new_tests.clear();
    }
    for (const Finding& finding : before_.findings) {
      if (!continued.contains(&finding)) changes.push_back({judge_absent(finding), &finding});
    }
    return changes;
  }

 private:
  Change judge_present(FindingChange& change) const {
    const Finding& after = *change.after;
    if (blames_kept_memory(after)) return judge_kept_memory(change);
    if (is_counted(after.kind) && !after.causes.empty()) return judge_by_cause(change);
    if (change.before) return judge_recurring(change);
    // Growth may have been just under the threshold, or spread over tests in another way.
    const Bytes growth = now_.total.kept_bytes - was_.total.kept_bytes;
    const Bytes bytes = after.bytes.value_or(0);
    const bool seen_in_tests = after.kind == FindingKind::slope && now_.total.kept_bytes >= bytes / 2;
    return seen_in_tests && !clearly_more(bytes, bytes - growth, kMemoryNoise) ? Change::same
                                                                               : Change::appeared;
  }

  // A cause that the earlier run had is no news, whichever tests reach it now.
  Change judge_by_cause(FindingChange& change) const {
    const Finding& after = *change.after;
    std::map<std::pair<std::string_view, std::string_view>, SameFunction> functions;
    NameSet in_doubt;  // the tests of causes that only a pattern connects to the earlier run
    bool has_doubt = false;
    const Finding* earlier = nullptr;
    for (const Cause& cause : after.causes) {
      const auto like = known_.like(after.kind, cause);
      const auto perhaps = known_.perhaps_like(after.kind, cause);
      if (!like.empty()) {
        SameFunction& function = functions[{cause.origin.function, cause.origin.file}];
        function.now.push_back(&cause);
        function.was.insert(like.begin(), like.end());
        function.is_complete = function.is_complete && perhaps.empty();
        if (!earlier) earlier = like.front()->finding;
      } else if (!perhaps.empty()) {
        has_doubt = true;
        in_doubt.insert(cause.tests.begin(), cause.tests.end());
        if (!earlier) earlier = perhaps.front()->finding;
      } else {
        change.new_causes.push_back(cause);
      }
    }
    if (!change.before) change.before = earlier;
    for (const auto& [name, function] : functions) add_new_lines(function, change.new_causes);
    if (!change.new_causes.empty()) {
      if (!known_.looked_for(after)) return Change::unchecked;
      NameSet listed;
      for (const Cause& cause : change.new_causes) {
        std::ranges::copy_if(cause.tests, std::back_inserter(change.new_tests),
                             [&](const std::string& test) { return listed.insert(test).second; });
      }
      return change.before ? Change::worse : Change::appeared;
    }
    if (std::ranges::any_of(
            functions, [&](const auto& entry) { return old_tests_leave_more(entry.second, after.kind); }))
      return Change::worse;

    const Change by_amount = judge_recurring(change);
    if (by_amount != Change::worse) return by_amount;
    if (!has_doubt) return Change::same;
    // A program or a thread is known well enough by its name. A path or a pipe is not.
    const auto excused = std::erase_if(change.new_tests, [&](const std::string& test) {
      return !in_doubt.contains(test) || (after.kind != FindingKind::handles && !was_.ran(test));
    });
    return excused > 0 && change.new_tests.empty() ? Change::same : Change::worse;
  }

  bool old_tests_leave_more(const SameFunction& function, FindingKind kind) const {
    std::int64_t count = 0;
    std::int64_t old_count = 0;
    bool has_new_tests = false;
    const NameSet old_tests = function.old_tests();
    for (const auto* entry : function.was) old_count += entry->cause.count;
    for (const Cause* cause : function.now) {
      count += cause->count;
      for (const std::string& test : cause->tests) has_new_tests = has_new_tests || !old_tests.contains(test);
    }
    if (!function.is_complete || !clearly_more(count, old_count, kCountNoise)) return false;
    if (!has_new_tests || kind != FindingKind::handles) return !has_new_tests;
    std::int64_t left = 0;
    std::int64_t old_left = 0;
    for (const std::string_view test : old_tests) {
      left += now_.of(test).handles_left;
      old_left += was_.of(test).handles_left;
    }
    return clearly_more(left, old_left, kCountNoise);
  }

  // Samples may fall on a bystander, so the tests' figures must have grown by about as much.
  bool has_new_origin(const Finding& after, const Finding& before, Bytes gained) const {
    return std::ranges::any_of(before.causes, has_origin) &&
           std::ranges::any_of(after.causes, [&](const Cause& cause) {
             return has_origin(cause) && cause.bytes > std::max(kTestNoise, after.bytes.value_or(0) / 10) &&
                    gained > cause.bytes / 2 && known_.like(after.kind, cause).empty();
           });
  }

  // Whether functions that kept memory in the earlier run took most of it, or else it has the same holder.
  bool has_known_origin(const Finding& finding) const {
    const auto has_same_holder = [&](const Finding& old) {
      return !is_counted(old.kind) && std::ranges::count(old.held_by, finding.held_by.front()) > 0;
    };
    if (finding.causes.empty() && !finding.held_by.empty())
      return std::ranges::any_of(before_.findings, has_same_holder);
    Bytes all = 0;
    Bytes known = 0;
    for (const Cause& cause : finding.causes) {
      all += cause.bytes;
      known += known_.like(finding.kind, cause).empty() ? 0 : cause.bytes;
    }
    return all > 0 && known >= all / 4 * 3;
  }

  // Memory has no name of its own, so it is followed through the tests' figures.
  Change judge_kept_memory(FindingChange& change) const {
    Bytes kept = 0;
    Bytes gained = 0;
    Bytes gained_by_all = 0;
    const bool is_known = has_known_origin(*change.after);
    for (const std::string& test : change.after->tests) {
      kept += now_.of(test).kept_bytes;
      const Bytes gain = is_workers_copy(test) || (is_known && !was_.ran(test)) ? 0 : kept_shift(test);
      gained += gain;
      gained_by_all += kept_shift(test);
      if (clearly_more(gain, 0, kTestNoise)) change.new_tests.push_back(test);
    }
    if (kept == 0) return change.before ? judge_recurring(change) : Change::appeared;
    const bool one_test_jumped = std::ranges::any_of(change.new_tests, [&](const std::string& test) {
      return clearly_more(now_.of(test).kept_bytes, was_.of(test).kept_bytes, 2 * kMemoryNoise);
    });
    if (change.before && has_new_origin(*change.after, *change.before, gained_by_all)) return Change::worse;
    // A finding may be far smaller than the noise, where the thresholds were set that low.
    if (one_test_jumped || clearly_more(kept, kept - gained, std::min(kMemoryNoise, kept / 2))) {
      return change.before ? Change::worse : Change::appeared;
    }
    const bool shrank =
        change.before && clearly_larger(*change.before, *change.after) && lost_by(*change.before) > 0;
    return shrank ? Change::better : Change::same;
  }

  Change judge_recurring(FindingChange& change) const {
    const Finding& before = *change.before;
    const Finding& after = *change.after;
    const NameSet old_culprits(before.tests.begin(), before.tests.end());
    const NameSet culprits(after.tests.begin(), after.tests.end());
    change.new_tests.clear();
    std::ranges::copy_if(after.tests, std::back_inserter(change.new_tests),
                         [&](const std::string& test) { return !old_culprits.contains(test); });
    const std::size_t cleared = std::ranges::count_if(
        before.tests, [&](const std::string& test) { return now_.ran(test) && !culprits.contains(test); });

    if (another_worker_has_it(change)) return Change::same;
    if (clearly_larger(after, before)) return Change::worse;
    // Where blame stays put, one more guilty test is news, however many there were.
    const bool blame_stays = !after.one_of && !before.one_of && change.new_tests.size() > 3 * cleared;
    const bool grew = after.tests.size() > before.tests.size() && after.count >= before.count;
    const std::size_t still_blamed = after.tests.size() - change.new_tests.size();
    if (blame_stays && (grew || still_blamed > std::max<std::size_t>(was_.workers, 1))) return Change::worse;
    const bool all_ran =
        std::ranges::all_of(before.tests, [&](const std::string& test) { return now_.ran(test); });
    return all_ran && clearly_larger(before, after) ? Change::better : Change::same;
  }

  Change judge_absent(const Finding& finding) const {
    const Verdict verdict = after_.run.verdict;
    const bool cut_short =
        verdict == Verdict::stopped || verdict == Verdict::died || verdict == Verdict::no_tests;
    const bool exercised =
        finding.tests.empty()
            ? now_.tests.size() >= was_.tests.size() / 2
            : std::ranges::any_of(finding.tests, [&](const auto& test) { return now_.ran(test); });
    if (cut_short || after_.run.live || after_.run.events_lost > 0 || !exercised) return Change::unchecked;
    const Bytes bytes = finding.bytes.value_or(0);
    const bool in_figures =
        std::ranges::any_of(finding.tests, [&](const auto& test) { return was_.of(test).kept_bytes > 0; });
    if (blames_kept_memory(finding) && in_figures)
      return lost_by(finding) > bytes / 4 ? Change::fixed : Change::same;
    const bool still_grows = finding.kind == FindingKind::slope && was_.total.kept_bytes >= bytes / 2 &&
                             was_.total.kept_bytes - now_.total.kept_bytes <= bytes / 4;
    return still_grows ? Change::same : Change::fixed;
  }

  // Each worker sets up its own pool or log file, and old tests were dealt out to more or fewer of them.
  bool another_worker_has_it(const FindingChange& change) const {
    const Finding& before = *change.before;
    const Finding& after = *change.after;
    const Spread was = spread_of(before, was_);
    const Spread now = spread_of(after, now_);
    if (was.processes == now.processes || was.processes > was_.workers || now.processes > now_.workers)
      return false;
    if (before.tests.empty() || after.tests.empty()) return false;
    const auto each = [](const Finding& finding) {
      return finding.count.value_or(0) / std::ssize(finding.tests);
    };
    return was.most_in_one == now.most_in_one && about_equal(each(before), each(after), 0) &&
           std::ranges::all_of(change.new_tests, [&](const std::string& test) { return was_.ran(test); });
  }

  // Likewise for memory: no worker has two of this size, and the earlier run had one.
  bool is_workers_copy(std::string_view test) const {
    const Bytes kept = now_.of(test).kept_bytes;
    if (now_.workers < 2 || kept < 2 * kMemoryNoise || !was_.ran(test)) return false;
    const auto is_alike = [&](const auto& entry) {
      return std::abs(entry.second.kept_bytes - kept) <= kept / 20;
    };
    std::unordered_set<int> processes;
    for (const auto& entry : now_.tests) {
      if (is_alike(entry) && !processes.insert(entry.second.process).second) return false;
    }
    return std::ranges::any_of(was_.tests, is_alike);
  }

  Bytes kept_shift(std::string_view test) const {
    const auto shift = kept_shifts_.find(test);
    return shift == kept_shifts_.end() ? 0 : shift->second;
  }

  Bytes lost_by(const Finding& finding) const {
    Bytes lost = 0;
    for (const std::string& test : finding.tests) lost -= now_.ran(test) ? kept_shift(test) : 0;
    return lost;
  }

  const Report& before_;
  const Report& after_;
  RunUsage was_;
  RunUsage now_;
  KnownCauses known_;
  Shifts kept_shifts_;
};

}  // namespace

std::vector<FindingChange> finding_changes(const Report& before, const Report& after) {
  std::vector<FindingChange> changes = FindingMatcher(before, after).changes();
  doubt_changes_between_modes(before, after, changes);
  return changes;
}

}  // namespace leakwatch
