#include "judge/shards/join_findings.h"

#include <algorithm>
#include <map>
#include <set>

#include "judge/findings/causes.h"
#include "judge/findings/frames.h"
#include "judge/findings/rules.h"
#include "judge/shards/recurrence.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxJoinedStacks = 32;

// The others give a level that was reached, and the levels of different hosts do not add up.
bool has_additive_amount(const Finding& finding) {
  const FindingKind kind = finding.kind;
  if (kind == FindingKind::memory) return !finding.tests.empty();
  return finding.severity != Severity::fatal && kind != FindingKind::limit && kind != FindingKind::ports &&
         kind != FindingKind::death && kind != FindingKind::ceiling && kind != FindingKind::stall;
}

void add_amount(std::optional<std::int64_t>& total, std::optional<std::int64_t> amount, bool is_additive) {
  if (!amount) return;
  const std::int64_t sum = std::clamp(total.value_or(0) + *amount, -kLargestFigure, kLargestFigure);
  total = is_additive ? sum : std::max(total.value_or(*amount), *amount);
}

std::vector<std::string> names_in_any(const std::vector<const Finding*>& parts,
                                      std::vector<std::string> Finding::*list) {
  std::set<std::string_view> listed;
  std::vector<std::string> names;
  for (const Finding* part : parts) {
    std::ranges::copy_if(part->*list, std::back_inserter(names),
                         [&](const std::string& name) { return listed.insert(name).second; });
  }
  return names;
}

// Stacks that are origins add up. Where threads stood is told only of the worst part.
std::vector<Stack> joined_stacks(const std::vector<const Finding*>& parts) {
  std::map<std::vector<Frame>, std::size_t> places;
  std::vector<Stack> origins;
  std::vector<Stack> threads;
  for (const Finding* part : parts) {
    for (const Stack& stack : part->stacks) {
      if (!stack.count && !stack.bytes) {
        if (part == parts.front()) threads.push_back(stack);
      } else if (const auto [place, is_new] = places.try_emplace(stack.frames, origins.size()); is_new) {
        origins.push_back(stack);
      } else {
        add_amount(origins[place->second].count, stack.count, true);
        add_amount(origins[place->second].bytes, stack.bytes, true);
      }
    }
  }
  std::ranges::stable_sort(origins, std::greater(), [](const Stack& stack) {
    return stack.bytes.value_or(0) + stack.count.value_or(0);
  });
  origins.resize(std::min(origins.size(), kMaxJoinedStacks));
  std::ranges::move(threads, std::back_inserter(origins));
  return origins;
}

}  // namespace

std::vector<Finding> split_by_pattern(Finding finding, std::string_view directory) {
  std::map<std::string, std::vector<Cause>> by_pattern;
  for (const Cause& cause : finding.causes) by_pattern[cause.pattern].push_back(cause);
  if (by_pattern.size() < 2 || !is_leftover_of_tests(finding) || !finding.victims.empty() ||
      finding.allowed_because)
    return {std::move(finding)};

  std::vector<Stack> stacks = std::exchange(finding.stacks, {});
  finding.causes.clear();
  std::int64_t unlisted = finding.count.value_or(0);  // a finding lists only so many causes
  std::map<Frame, std::size_t> part_of_origin;
  std::vector<Finding> parts;
  for (auto& [pattern, causes] : by_pattern) {
    Finding part = finding;
    part.what = part.subject = pattern;
    part.count = 0;
    part.bytes.reset();
    for (const Cause& cause : causes) {
      add_amount(part.count, cause.count, true);
      if (cause.bytes > 0) add_amount(part.bytes, cause.bytes, true);
      part_of_origin.try_emplace(cause.origin, parts.size());
    }
    unlisted = std::max<std::int64_t>(0, unlisted - *part.count);
    part.causes = std::move(causes);
    parts.push_back(std::move(part));
  }
  *parts.front().count += unlisted;
  for (Stack& stack : stacks)
    parts[part_of_origin[origin_frame(stack, directory).value_or(Frame{})]].stacks.push_back(
        std::move(stack));
  return parts;
}

Finding join_findings(std::vector<const Finding*> parts) {
  // A reason for doubt holds for the whole, so a part that has one speaks for its equals.
  std::ranges::stable_sort(parts, std::greater(), [](const Finding* part) {
    return std::tuple(part->severity, !part->victims.empty(), !may_be_too_rare(*part), part->bytes,
                      part->count);
  });
  Finding whole = *parts.front();
  const bool is_additive = has_additive_amount(whole);
  const bool names_a_thing = is_leftover_of_tests(whole) || whole.kind == FindingKind::files ||
                             whole.kind == FindingKind::containers;
  for (const Finding* part : std::span(parts).subspan(1)) {
    add_amount(whole.count, part->count, is_additive);
    add_amount(whole.bytes, part->bytes, is_additive);
    if (part->confirmed) whole.confirmed = part->confirmed;
    // Folders are counted in their words.
    if (names_a_thing && whole.victims.empty() && !whole.subject.empty() &&
        (part->what != whole.what || whole.kind == FindingKind::files))
      whole.what = whole.subject;
    add_holders(whole, part->held_by);
    whole.causes.insert(whole.causes.end(), part->causes.begin(), part->causes.end());
    for (const auto& [test, packages] : part->packages)
      whole.packages[test].insert(packages.begin(), packages.end());
  }
  whole.tests = names_in_any(parts, &Finding::tests);
  whole.victims = names_in_any(parts, &Finding::victims);
  whole.causes = merge_causes(std::move(whole.causes));
  if (whole.severity != Severity::fatal) whole.stacks = joined_stacks(parts);
  return whole;
}

}  // namespace leakwatch
