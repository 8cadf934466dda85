#include "judge/findings/ports.h"

#include <fmt/core.h>

#include "judge/findings/patterns.h"
#include "model/port_address.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kLongestHolderCommand = 80;
// EADDRNOTAVAIL is also what a connect gets where the host has no IPv6 address.
constexpr int kLeastTimeWaitForIpv6 = 10'000;
constexpr std::int64_t kTimeWaitPerTaken =
    4;  // tests that took less of it than this did not use the ports up

struct HolderWords {
  std::string who;
  std::string advice;
};

std::string process_of_holder(const PortHolderRead& read) {
  if (read.holder_pid == 0) return "a process";
  return fmt::format("{} (pid {})", shorten(read.command, kLongestHolderCommand), read.holder_pid);
}

HolderWords words_for_holder(const PortHolder& holder, bool has_tests) {
  constexpr const char* kBindAnyPort = "bind port 0, so that the kernel picks a free one.";
  const PortHolderRead& read = holder.read;
  if (read.holding == PortHolding::time_wait) {
    return {has_tests ? "another test's closed connection held it in TIME_WAIT"
                      : "a closed connection held it in TIME_WAIT",
            fmt::format("Set SO_REUSEADDR on the listener, or {}", kBindAnyPort)};
  }
  if (has_tests && holder.tests_were_running)
    return {"a test that ran at the same time had it",
            fmt::format("Give each test a port of its own, or {}", kBindAnyPort)};
  if (has_tests)
    return {"an earlier test had left it open",
            fmt::format("Stop the server when its test ends, or {}", kBindAnyPort)};
  if (holder.is_of_run) {
    return {process_of_holder(read) + " had bound it outside the tests",
            fmt::format("Start that server only once, or {}", kBindAnyPort)};
  }
  if (!read.earlier_run.empty()) {
    return {fmt::format("{} had it, left by run {}{}", process_of_holder(read), read.earlier_run,
                        read.earlier_test.empty() ? "" : " in " + read.earlier_test),
            fmt::format("`leakwatch leftovers {} --remove` ends that process.", read.earlier_run)};
  }
  const std::string advice = fmt::format("Free the port before the run, or {}", kBindAnyPort);
  if (read.holding == PortHolding::another_user) return {"another user's process had it", advice};
  if (read.holding == PortHolding::process)
    return {process_of_holder(read) + " had it, outside the run", advice};
  return {"its holder was not found", advice};
}

Finding conflict_finding(const PortConflict& conflict, const TestOutcomes& tests) {
  const PortHolder& holder = conflict.holder;
  const std::string type = conflict.address.protocol + " port";
  const std::string address = host_and_port(conflict.address);
  Finding finding{.kind = FindingKind::ports,
                  .severity = Severity::suspect,
                  .subject = pattern_of(type, address) + " in use"};
  tests.blame(finding, {{holder.tests, 1}});
  HolderWords words = words_for_holder(holder, !finding.tests.empty());
  finding.what = fmt::format("{} {} was in use (EADDRINUSE): {}", type, address, words.who);
  finding.advice = std::move(words.advice);
  if (holder.origin) finding.origins.push_back({.origin = holder.origin, .count = 1});
  return finding;
}

bool is_real_shortage(const PortRefused& refusal) {
  return refusal.call != PortCall::connect || !is_ipv6(refusal.address) ||
         refusal.sockets_in_time_wait >= kLeastTimeWaitForIpv6;
}

void blame_takers(Finding& finding, const PortShortage& shortage, const TestOutcomes& tests) {
  AmountByTests takers = shortage.takers;
  std::erase_if(takers, [&](const auto& taker) { return tests.real(taker.first).empty(); });
  std::int64_t taken = 0;
  for (const auto& [who, count] : takers) taken += count;
  const std::int64_t waiting = shortage.refusal.sockets_in_time_wait;
  const bool tests_took_them = taken > 0 && taken * kTimeWaitPerTaken >= waiting;
  const bool is_time_wait = waiting > 0 && waiting * 2 >= taken;

  finding.what = fmt::format("the ephemeral TCP ports ran out ({})",
                             shortage.refusal.call == PortCall::connect ? "EADDRNOTAVAIL" : "EADDRINUSE");
  if (is_time_wait)
    finding.what += fmt::format(", with {} in TIME_WAIT", count_of(waiting, "closed connection"));
  if (!tests_took_them) {
    finding.evidence = "This run's tests had taken few of them in the minute before.";
    finding.advice =
        "Look for an earlier job or another process that makes many connections: `ss -tan` lists them.";
    return;
  }
  tests.blame(finding, takers);
  finding.evidence =
      fmt::format("Tests had taken a port about {} times in the minute before.", format_count(taken));
  finding.advice = is_time_wait
                       ? "A closed connection keeps its port for a minute. Reuse connections and listeners."
                       : "Close the connections that the test opens, or reuse them.";
}

}  // namespace

std::vector<Finding> judge_port_conflicts(std::span<const PortConflict> conflicts,
                                          const TestOutcomes& tests) {
  std::vector<Finding> findings;
  std::map<std::tuple<std::string, int, std::vector<int>>, std::size_t> places;
  for (const PortConflict& conflict : conflicts) {
    const PortHolder& holder = conflict.holder;
    const Harm harm = tests.harm_to(conflict.refused);
    // A test that is in its own way needs no telling.
    if (harm == Harm::none || tests.overlap(conflict.refused, holder.tests)) continue;
    const auto [place, is_new] =
        places.try_emplace({conflict.address.protocol, conflict.address.port, holder.tests}, findings.size());
    if (is_new) findings.push_back(conflict_finding(conflict, tests));
    Finding& finding = findings[place->second];
    tests.add_victims(finding, conflict.refused);

    const bool was_left =
        !finding.tests.empty() && !holder.tests_were_running && holder.read.holding != PortHolding::time_wait;
    if (was_left && !holder.is_guess && harm == Harm::certain) {
      finding.severity = Severity::leak;
      finding.evidence.clear();
    } else if (is_new && holder.is_guess) {
      finding.evidence = "It was the last to bind the port, and its process was still running.";
    } else if (is_new && harm == Harm::possible && !finding.victims.empty()) {
      finding.evidence = kUnknownOutcome;
    }
  }
  return findings;
}

std::optional<Finding> judge_port_shortages(std::span<const PortShortage> shortages,
                                            const TestOutcomes& tests) {
  std::optional<Finding> finding;
  const PortShortage* with_takers = nullptr;
  for (const PortShortage& shortage : shortages) {
    if (!is_real_shortage(shortage.refusal)) continue;
    if (!with_takers || !shortage.takers.empty()) with_takers = &shortage;
    if (tests.harm_to(shortage.refused) == Harm::none) continue;
    if (!finding) {
      finding = {.kind = FindingKind::ports, .severity = Severity::suspect, .subject = "ephemeral tcp ports"};
      blame_takers(*finding, *with_takers, tests);
    }
    tests.add_victims(*finding, shortage.refused);
  }
  return finding;
}

}  // namespace leakwatch
