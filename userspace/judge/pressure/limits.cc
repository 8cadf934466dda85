#include "judge/pressure/limits.h"

#include <fmt/core.h>

#include <algorithm>

namespace leakwatch {
namespace {

constexpr std::size_t kMaxTestsOfLimit = 1000;
constexpr std::int64_t kFirstPerLastHolder = 10;
constexpr std::int64_t kLimitPerHeld = 4;  // tests that hold under a quarter of a limit did not fill it

const char* counted_by(LimitKind kind) {
  switch (kind) {
    case LimitKind::descriptors: return "descriptors";
    case LimitKind::host_files: return "open files";
    case LimitKind::inotify_instances: return "inotify instances";
    case LimitKind::inotify_watches: return "inotify watches";
    default: return "processes and threads";
  }
}

std::string name_of_limit(const Limit& limit) {
  return limit.cgroup.empty() ? std::string(name_of(limit.kind))
                              : fmt::format("{} of cgroup {}", name_of(limit.kind), limit.cgroup);
}

std::int64_t total_held(const std::vector<LimitShare>& shares) {
  std::int64_t total = 0;
  for (const LimitShare& share : shares) total += share.count;
  return total;
}

}  // namespace

double limit_fullness(const Limit& limit) {
  return limit.most > 0 ? static_cast<double>(limit.used) / static_cast<double>(limit.most) : 0;
}

std::optional<AlertLevel> limit_level(const Limit& limit) {
  const double part = limit_fullness(limit);
  if (part < 0.8) return std::nullopt;
  return part < 0.95 ? AlertLevel::warning : AlertLevel::critical;
}

std::string limit_headline(std::string_view user, const Limit& limit) {
  return fmt::format("{} uses {} of {} {} ({})", user, format_count(limit.used), format_count(limit.most),
                     counted_by(limit.kind), name_of(limit.kind));
}

std::vector<LimitShare> main_holders(std::vector<LimitShare> shares, const Limit& limit) {
  if (shares.empty() || total_held(shares) * kLimitPerHeld < limit.most) return {};
  std::ranges::stable_sort(shares, std::greater{}, &LimitShare::count);
  const std::int64_t least = std::max<std::int64_t>(1, shares.front().count / kFirstPerLastHolder);
  std::erase_if(shares, [&](const LimitShare& share) { return share.count < least; });
  return shares;
}

std::string describe_holders(const std::vector<LimitShare>& holders) {
  if (holders.empty()) return "no test holds much of it";
  const std::string total = format_count(total_held(holders));
  if (holders.size() == 1) return fmt::format("{} holds {}", holders.front().test, total);
  return fmt::format("{} hold {}, {} the most", count_of(std::ssize(holders), "test"), total,
                     holders.front().test);
}

void Refusals::note(const std::string& test) {
  if (refused_.size() < kMaxTestsOfLimit && std::ranges::count(refused_, test) == 0) refused_.push_back(test);
}

// A test that runs into a limit by itself may be testing just that. It is suspect once another suffers.
Finding Refusals::finding(const Limit& limit) const {
  const std::vector<LimitShare> holders = main_holders(shares_, limit);
  Finding finding{.kind = FindingKind::limit,
                  .what = fmt::format("{} was reached, at {} {}", name_of_limit(limit),
                                      format_count(limit.most), counted_by(limit.kind)),
                  .subject = std::string(name_of(limit.kind))};
  for (const LimitShare& holder : holders) finding.tests.push_back(holder.test);
  const bool one_holder = holders.size() == 1;
  for (const std::string& test : refused_) {
    if (!one_holder || test != holders.front().test) finding.victims.push_back(test);
  }
  if (finding.tests.size() > kMaxTestsOfLimit) finding.tests.resize(kMaxTestsOfLimit);
  if (holders.empty()) {
    finding.advice = "No test holds much of it. Look at what else counts toward this limit, or raise it.";
    return finding;
  }
  finding.severity = finding.victims.empty() ? Severity::note : Severity::suspect;
  finding.count = total_held(holders);
  finding.advice = "Release them in the tests that hold them. The victims only came after.";
  return finding;
}

}  // namespace leakwatch
