#include "judge/findings/allocators.h"

#include <algorithm>
#include <set>

namespace leakwatch {
namespace {

// AddressSanitizer's quarantine holds 256 MiB of freed blocks. Their red zones and shadow come on top.
constexpr Bytes kQuarantineBytes = 512 * kMiB;

bool is_mostly_under(Allocator allocator, const KeptGroup& group) {
  return 2 * sum_of(group, [&](const KeptMemory& kept) { return kept.allocator == allocator; }) >
         sum_of(group);
}

}  // namespace

void allow_for_allocator(Finding& finding, const KeptGroup& group, const Thresholds& thresholds) {
  std::set<int> hosts;
  for (const KeptMemory* kept : group) hosts.insert(kept->blame.host);
  if (is_mostly_under(Allocator::sanitizer, group)) {
    const bool fits = sum_of(group) <= kQuarantineBytes * std::ssize(hosts);
    finding.severity = std::min(finding.severity, fits ? Severity::note : Severity::suspect);
    finding.evidence =
        "It may be freed memory in the sanitizer's quarantine; --confirm runs GoogleTest without one.";
  } else if (is_mostly_under(Allocator::unknown, group) &&
             std::ssize(group) < thresholds.tests * std::ssize(hosts)) {
    // Freed pages would be used again, so growth in test after test is no allocator's doing.
    finding.severity = std::min(finding.severity, Severity::suspect);
    finding.evidence = "It may be freed memory that the allocator keeps: only glibc's malloc can be read.";
  }
}

}  // namespace leakwatch
