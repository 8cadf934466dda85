#include "judge/findings/confirm.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "judge/findings/kept_memory.h"
#include "judge/findings/patterns.h"

namespace leakwatch {
namespace {

constexpr Bytes kLeastRepeatedHeapStep = 64 * kKiB;
constexpr Bytes kLeastRepeatedPageStep = kMiB;

// What is made once for each of this many tests grows with the suite, though not with repeats.
constexpr std::size_t kTooManySingletons = 8;
constexpr std::size_t kTooManyLargeSingletons = 3;

bool is_answer(const RepeatedTest& test) { return test.repeats > 0 && !test.failed; }

bool has_pattern_of(const Finding& finding, const Leftover& thing) {
  return finding.kind == thing.kind && (finding.subject == pattern_of(thing.type, thing.target) ||
                                        finding.subject == folder_pattern_of(thing.type, thing.target));
}

class Confirmer {
 public:
  Confirmer(std::vector<Finding>& findings, const Facts& facts, const Thresholds& thresholds)
      : findings_(findings), facts_(facts), thresholds_(thresholds) {
    for (const KeptMemory& kept : facts.kept) {
      if (kept.blame.tests.size() == 1)
        kept_[facts.report.tests[kept.blame.tests.front()].name].push_back(&kept);
    }
  }

  void confirm() {
    add_findings_for_growth();
    for (Finding& finding : findings_) {
      const bool can_grow = finding.kind == FindingKind::memory || is_counted(finding.kind);
      const bool is_held = finding.fate == Fate::held || finding.fate == Fate::released_before_exit;
      if (can_grow && is_held && !finding.tests.empty() && !fills_a_bounded_cache(finding)) judge(finding);
    }
  }

 private:
  // It would grow with the repeats until it was full.
  bool fills_a_bounded_cache(const Finding& finding) const {
    KeptGroup group;
    for (const std::string& name : finding.tests) {
      if (const auto kept = kept_.find(name); kept != kept_.end())
        std::ranges::copy(kept->second, std::back_inserter(group));
    }
    return finding.kind == FindingKind::memory && is_in_a_bounded_cache(group);
  }

  bool memory_grew(const std::string& name, const RepeatedTest& test) const {
    const Bytes least =
        least_heap_step(thresholds_, test.in_live_heap ? kLeastRepeatedHeapStep : kLeastRepeatedPageStep);
    const auto kept = kept_.find(name);
    if (!is_answer(test) || kept == kept_.end() || test.least_step_bytes < least * 15 / 16) return false;
    // A trickle does not explain a large one-off.
    const Bytes first = sum_of(kept->second);
    return first >= least * 15 / 16 && test.least_step_bytes >= std::min(first / 4, kMiB);
  }

  bool grew(const Finding& finding, const std::string& name, const RepeatedTest& test) const {
    if (finding.kind == FindingKind::memory) return memory_grew(name, test);
    return std::ranges::any_of(test.growing, [&](const Leftover& thing) {
      if (has_pattern_of(finding, thing)) return true;
      // Names may vary in ways that no pattern folds, so the type will do unless another finding fits better.
      const auto fits = [&](const Finding& other) {
        return has_pattern_of(other, thing) && std::ranges::count(other.tests, name) > 0;
      };
      return finding.kind == thing.kind && finding.subject.starts_with(thing.type) &&
             std::ranges::none_of(findings_, fits);
    });
  }

  // Memory that was too little for a finding gets one, if it grew again by more than every test does.
  void add_findings_for_growth() {
    std::set<std::string> blamed;
    Bytes slope_bytes = 0;
    for (const Finding& finding : findings_) {
      if (finding.kind == FindingKind::memory) blamed.insert(finding.tests.begin(), finding.tests.end());
      if (finding.kind == FindingKind::slope) slope_bytes = finding.bytes.value_or(0);
    }
    std::map<std::string, KeptGroup> families;
    for (const auto& [name, test] : facts_.repeated) {
      if (blamed.contains(name) || !memory_grew(name, test)) continue;
      if (test.least_step_bytes <= 2 * slope_bytes / std::ssize(facts_.report.tests)) continue;
      std::ranges::copy(kept_.at(name), std::back_inserter(families[test_family(name)]));
    }
    for (const auto& [family, group] : families) {
      if (sum_of(group) >= least_heap_bytes(thresholds_, 0) && !is_in_a_bounded_cache(group))
        findings_.push_back(memory_finding(family, group, facts_));
    }
  }

  void judge(Finding& finding) const {
    std::set<std::string> open_families;
    for (const std::string& name : finding.tests) open_families.insert(test_family(name));
    for (const std::string& name : finding.tests) {
      const auto repeated = facts_.repeated.find(name);
      if (repeated == facts_.repeated.end() || !is_answer(repeated->second)) continue;
      if (grew(finding, name, repeated->second)) return call_a_leak(finding, repeated->second);
      open_families.erase(test_family(name));
    }
    if (open_families.empty()) return call_a_singleton(finding);
    if (finding.severity >= Severity::leak) return;
    finding.evidence = fmt::format("It could not be confirmed: {}.", why_not(finding));
  }

  static void call_a_leak(Finding& finding, const RepeatedTest& test) {
    finding.confirmed = true;
    // A fixture that a failed run tore down late would have released the repeats' share too.
    if (finding.fate == Fate::held) finding.severity = Severity::leak;
    const std::string amount =
        finding.kind == FindingKind::memory ? " by " + format_size(test.least_step_bytes) : "";
    finding.evidence = fmt::format("It grew{} with each repeat of its test.", amount);
  }

  static void call_a_singleton(Finding& finding) {
    finding.confirmed = false;
    // A process does harm by being left at all.
    if (finding.kind == FindingKind::processes && finding.severity > Severity::note) return;
    const bool is_large = finding.kind == FindingKind::memory && finding.severity >= Severity::leak;
    const bool is_few = finding.tests.size() < (is_large ? kTooManyLargeSingletons : kTooManySingletons);
    finding.severity = std::min(finding.severity, is_few ? Severity::note : Severity::suspect);
    finding.evidence = is_few ? "It did not grow when its test was repeated, so it is made only once."
                              : "It did not grow when a test was repeated, but each new test adds to it.";
  }

  std::string why_not(const Finding& finding) const {
    for (const std::string& name : finding.tests) {
      const auto repeated = facts_.repeated.find(name);
      if (repeated == facts_.repeated.end() || is_answer(repeated->second)) continue;
      if (!repeated->second.why_not.empty()) return repeated->second.why_not;
      return repeated->second.failed ? "its test failed when it was repeated" : "its repeats did not finish";
    }
    if (const auto all = facts_.repeated.find(""); all != facts_.repeated.end()) return all->second.why_not;
    return facts_.repeated.empty() ? "no adapter repeated this runner's tests" : "its test was not repeated";
  }

  std::vector<Finding>& findings_;
  const Facts& facts_;
  const Thresholds& thresholds_;
  std::map<std::string, KeptGroup> kept_;  // by the test's name
};

}  // namespace

void confirm_findings(std::vector<Finding>& findings, const Facts& facts, const RunSettings& settings) {
  if (settings.confirm || !facts.repeated.empty()) Confirmer(findings, facts, settings.thresholds).confirm();
}

}  // namespace leakwatch
