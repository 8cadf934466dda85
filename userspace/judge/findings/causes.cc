#include "judge/findings/causes.h"

#include <algorithm>
#include <map>
#include <set>

#include "judge/findings/frames.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxCausesOfFinding = 1024;

}  // namespace

Cause cause_at(Cause cause, const Stack& stack, std::string_view directory) {
  cause.origin = origin_frame(stack, directory).value_or(Frame{});
  cause.caller = project_frame(stack, directory).value_or(Frame{});
  return cause;
}

std::vector<Cause> merge_causes(std::vector<Cause> causes) {
  struct Place {
    std::size_t index = 0;
    std::set<std::string> tests;
  };
  std::map<std::tuple<std::string, Frame, Frame>, Place> places;
  std::vector<Cause> merged;
  for (Cause& cause : causes) {
    const auto [entry, is_new] =
        places.try_emplace({cause.pattern, cause.origin, cause.caller}, Place{merged.size()});
    if (is_new) merged.push_back({cause.pattern, cause.origin, cause.caller});
    Cause& whole = merged[entry->second.index];
    whole.count += cause.count;
    whole.bytes += cause.bytes;
    for (std::string& test : cause.tests) {
      if (entry->second.tests.insert(test).second) whole.tests.push_back(std::move(test));
    }
  }
  std::ranges::stable_sort(merged, std::greater(),
                           [](const Cause& cause) { return std::pair(cause.count, cause.bytes); });
  merged.resize(std::min(merged.size(), kMaxCausesOfFinding));
  return merged;
}

std::vector<Cause> causes_of(const Finding& finding, std::string_view directory) {
  if (!finding.causes.empty()) return finding.causes;
  std::vector<Cause> causes;
  for (const Stack& stack : finding.stacks) {
    if (!stack.count && !stack.bytes) continue;  // it is where a thread stood, and no origin
    const Cause share{
        .pattern = finding.subject, .count = stack.count.value_or(0), .bytes = stack.bytes.value_or(0)};
    causes.push_back(cause_at(share, stack, directory));
  }
  return merge_causes(std::move(causes));
}

}  // namespace leakwatch
