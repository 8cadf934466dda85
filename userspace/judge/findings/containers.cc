#include "judge/findings/containers.h"

#include <fmt/core.h>

#include <algorithm>

#include "judge/findings/allowances.h"

namespace leakwatch {
namespace {

constexpr std::size_t kContainersNamed = 3;

using ContainerGroup = std::vector<const ContainerFacts*>;

// What became of a container that was still there when the command ended.
enum class ContainerFate { left, reaped, registered, reusable };

std::optional<ContainerFate> fate_of_container(const Container& container) {
  if (!container.started_by_run || container.state == ContainerState::ended) return std::nullopt;
  const bool is_reaped = container.state == ContainerState::reaped;
  switch (container.cleanup) {
    case ContainerCleanup::is_reaper: return std::nullopt;
    case ContainerCleanup::by_reaper: return ContainerFate::registered;
    case ContainerCleanup::kept_for_reuse: return ContainerFate::reusable;
    case ContainerCleanup::may_be_reaper:
      return is_reaped ? std::nullopt : std::optional(ContainerFate::left);
    case ContainerCleanup::by_its_starter: break;
  }
  return is_reaped ? ContainerFate::reaped : ContainerFate::left;
}

// Names are often random, so the image is what is the same in the next run.
std::string subject_of_container(const Container& container) {
  return container.image.empty() ? "container" : "container of " + container.image;
}

std::string name_containers(const ContainerGroup& group) {
  std::string names;
  for (std::size_t i = 0; i < std::min(group.size(), kContainersNamed); ++i)
    names += (i > 0 ? ", " : "") + container_name(group[i]->container.id, group[i]->container.name);
  if (group.size() > kContainersNamed) names += fmt::format(" and {} more", group.size() - kContainersNamed);
  return container_label(names, group.front()->container.image);
}

void weigh_fate(Finding& finding, ContainerFate fate, const Thresholds& thresholds) {
  if (fate == ContainerFate::left) {
    finding.severity = finding.tests.empty() ? Severity::suspect : Severity::leak;
    finding.evidence = "It was still running when the run ended.";
    finding.advice = "Remove it in a teardown. `leakwatch leftovers --remove` takes what is there now.";
    return;
  }
  if (fate == ContainerFate::reusable) {
    finding.evidence = kKeptForReuse;
    return;
  }
  finding.evidence = fate == ContainerFate::reaped ? "It ended only after the run had."
                                                   : "It was left to Testcontainers' reaper.";
  // One that all tests share may well be left to a reaper. One for each test piles up while they run.
  if (finding.count < thresholds.tests || std::ssize(finding.tests) < thresholds.tests) return;
  finding.severity = Severity::suspect;
  finding.advice = "Stop each when its test ends, or let the tests share one.";
}

Finding left_containers_finding(const ContainerGroup& group, ContainerFate fate, const TestOutcomes& tests,
                                const Thresholds& thresholds) {
  Finding finding{.kind = FindingKind::containers,
                  .count = std::ssize(group),
                  .what = name_containers(group),
                  .subject = subject_of_container(group.front()->container)};
  AmountByTests starters;
  Bytes bytes = 0;
  for (const ContainerFacts* left : group) {
    starters[left->tests] = 1;
    bytes += left->container.end_bytes;
  }
  if (bytes > 0) finding.bytes = bytes;
  tests.blame(finding, starters);
  if (finding.tests.empty()) {
    finding.what += ", started outside the tests";
    finding.subject += ", started outside the tests";
  }
  weigh_fate(finding, fate, thresholds);
  return finding;
}

std::string evidence_of_kill(const ContainerFacts& killed, const Finding& finding,
                             const TestOutcomes& tests) {
  std::string evidence = finding.tests.empty() ? "No test was running then."
                         : killed.kill->tests_connected
                             ? "The test was running then, and had connected to it."
                             : "The test was running then.";
  if (const std::vector<int> starters = tests.real(killed.tests); starters.size() == 1)
    evidence += fmt::format(" {} started it.", tests[starters.front()].name);
  return evidence;
}

}  // namespace

std::vector<Finding> judge_left_containers(std::span<const ContainerFacts> containers,
                                           const TestOutcomes& tests, const RunSettings& settings) {
  // An allowance for one name must not cover the others of its image.
  std::map<std::tuple<std::string, ContainerFate, std::size_t, std::ptrdiff_t>, ContainerGroup> groups;
  for (const ContainerFacts& each : containers) {
    const auto fate = fate_of_container(each.container);
    if (!fate) continue;
    const auto allowance = std::ranges::find_if(
        settings.allow, [&](const Allowance& one) { return covers(one, each.container); });
    const std::size_t starters = std::min<std::size_t>(tests.real(each.tests).size(), 2);
    groups[{each.container.image, *fate, starters, allowance - settings.allow.begin()}].push_back(&each);
  }
  std::vector<Finding> findings;
  findings.reserve(groups.size());
  for (const auto& [key, group] : groups)
    findings.push_back(left_containers_finding(group, std::get<1>(key), tests, settings.thresholds));
  return findings;
}

std::vector<Finding> judge_container_kills(std::span<const ContainerFacts> containers,
                                           const TestOutcomes& tests, const Run& run) {
  std::vector<Finding> findings;
  for (const ContainerFacts& each : containers) {
    if (!each.kill) continue;
    const ContainerKilled& kill = *each.kill;
    // A test may see to it that its container runs out of memory, and then it passes.
    Finding& finding = findings.emplace_back(Finding{
        .kind = FindingKind::death,
        .severity = run.exit_status.value_or(0) == 0 ? Severity::suspect : Severity::fatal,
        .bytes = kill.bytes,
        .what = fmt::format(
            "the kernel's OOM killer killed {} in {}{}", kill.program, container_label(each.container),
            kill.limit_bytes ? ", whose memory limit is " + format_size(*kill.limit_bytes) : ""),
        .subject = subject_of_container(each.container) + " oom_killed",
        .advice = "Earlier tests may have filled it. Empty it between tests, or give it more memory."});
    tests.blame(finding, {{kill.tests, 1}});
    finding.evidence = evidence_of_kill(each, finding, tests);
  }
  return findings;
}

}  // namespace leakwatch
