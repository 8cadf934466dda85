#include "judge/findings/origins.h"

#include <algorithm>
#include <set>
#include <utility>

#include "judge/findings/causes.h"
#include "judge/findings/rules.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxOriginsOfFinding = 512;
constexpr std::size_t kMaxStacksOfFinding = 32;
constexpr std::size_t kMaxStacksBeforeThreads = 3;

// Adds up the shares that have the same key. The key breaks ties, so a replay gives the same order.
template <typename Key>
class ShareSums {
 public:
  void add(const Key& key, const OriginShare& share) {
    OriginShare& sum = sums_.try_emplace(key, OriginShare{share.origin}).first->second;
    sum.bytes += share.bytes;
    sum.count += share.count;
  }

  std::vector<std::pair<Key, OriginShare>> heaviest(std::size_t limit) const {
    std::vector<std::pair<Key, OriginShare>> ranked(sums_.begin(), sums_.end());
    std::ranges::stable_sort(ranked, std::greater(),
                             [](const auto& sum) { return sum.second.bytes + sum.second.count; });
    ranked.resize(std::min(ranked.size(), limit));
    return ranked;
  }

 private:
  std::map<Key, OriginShare> sums_;
};

const Stack* stack_of_origin(const OriginRef& origin, const OriginNames& names) {
  if (!origin) return nullptr;
  if (origin->stack) return &*origin->stack;
  const auto named = names.find(origin->id);
  return named == names.end() ? nullptr : &named->second;
}

}  // namespace

std::vector<OriginRef> origins_to_name(const std::vector<OriginShare>& shares) {
  ShareSums<OriginId> sums;
  for (const OriginShare& share : shares) {
    if (share.origin && !share.origin->stack) sums.add(share.origin->id, share);
  }
  std::vector<OriginRef> origins;
  for (const auto& [id, sum] : sums.heaviest(kMaxOriginsOfFinding)) origins.push_back(sum.origin);
  return origins;
}

std::vector<OriginRef> origins_to_name(const std::vector<Finding>& findings) {
  std::vector<OriginRef> origins;
  std::set<OriginId> listed;
  for (const Finding& finding : findings) {
    for (OriginRef& origin : origins_to_name(finding.origins)) {
      if (listed.insert(origin->id).second) origins.push_back(std::move(origin));
    }
  }
  return origins;
}

std::vector<Stack> stacks_of(const std::vector<OriginShare>& shares, const OriginNames& names) {
  ShareSums<std::pair<std::vector<Frame>, std::string>> sums;
  for (const OriginShare& share : shares) {
    const Stack* stack = stack_of_origin(share.origin, names);
    if (stack && !stack->frames.empty()) sums.add({stack->frames, stack->language}, share);
  }
  std::vector<Stack> stacks;
  for (const auto& [key, sum] : sums.heaviest(kMaxStacksOfFinding)) {
    Stack& stack = stacks.emplace_back(*stack_of_origin(sum.origin, names));
    if (sum.bytes > 0) stack.bytes = sum.bytes;
    if (sum.count > 0) stack.count = sum.count;
  }
  return stacks;
}

void attach_stacks(Report& report, const OriginNames& names) {
  for (Finding& finding : report.findings) {
    const std::vector<Stack> named = stacks_of(std::exchange(finding.origins, {}), names);
    const auto rest = named.begin() + std::min(named.size(), kMaxStacksBeforeThreads);
    finding.stacks.insert(finding.stacks.begin(), named.begin(), rest);
    finding.stacks.insert(finding.stacks.end(), rest, named.end());

    for (Cause& cause : finding.causes) {
      const OriginRef origin = std::exchange(cause.unnamed, nullptr);
      if (const Stack* stack = stack_of_origin(origin, names))
        cause = cause_at(std::move(cause), *stack, report.run.directory);
    }
    finding.causes = merge_causes(causes_of(finding, report.run.directory));
    if (finding.advice.empty()) finding.advice = advice_for(finding, report);
  }
}

}  // namespace leakwatch
