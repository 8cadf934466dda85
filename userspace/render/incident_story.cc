#include "render/incident_story.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "model/text.h"
#include "render/incident_figures.h"
#include "render/phrases.h"

namespace leakwatch {
namespace {

constexpr Bytes kNoticeableSwap = 8 * kMiB;
constexpr std::size_t kLaterVictimsNamed = 2;
constexpr double kNoticeableGrowth = kMiB;  // a second

std::string scope_of(const Incident& incident) {
  std::string host = incident.host.empty() ? "the host" : literal(incident.host);
  if (incident.scope.empty() || incident.scope == "host") return host;
  return fmt::format("the cgroup {} on {}", literal(incident.scope, 80), host);
}

std::string container_of(const Party& party) {
  return container_label(literal(party.container, 60), party.image.empty() ? "" : literal(party.image, 60));
}

std::string killer_of(const Party& victim) {
  return victim.killed_by.empty() || victim.killed_by == "kernel" ? "the kernel"
                                                                  : printable(victim.killed_by);
}

std::string at_its_time(const Party& victim) {
  return victim.killed_at ? " at " + utc_time(*victim.killed_at) : "";
}

// The sentence opens with the first one's time. Each later one has its own.
std::string victims_of(const Incident& incident) {
  const Party& first = incident.victims.front();
  const bool is_culprit = std::ranges::any_of(incident.culprits, [&](const Party& culprit) {
    return culprit.pid == first.pid || (!first.container.empty() && culprit.container == first.container);
  });
  const bool bystander = !is_culprit && !incident.culprits.empty();
  std::string text = process_of(first) + (bystander ? ", a bystander" : "");
  const auto others = std::span(incident.victims).subspan(1);
  if (others.size() > kLaterVictimsNamed) {
    return fmt::format("{}, then {}, the last{}", text, count_of(std::ssize(others), "more process"),
                       at_its_time(others.back()));
  }
  std::vector<std::string> later;
  for (const Party& victim : others) {
    const bool same_killer = killer_of(victim) == killer_of(first);
    later.push_back(process_of(victim) + (same_killer ? "" : ", by " + killer_of(victim) + ",") +
                    at_its_time(victim));
  }
  return later.empty() ? text : fmt::format("{}, then {}", text, joined_with_and(later));
}

std::string what_happened(const IncidentRecord& record) {
  const Incident& incident = record.incident;
  const std::string opening = fmt::format("At {} UTC", utc_time(climax_of(record)));
  const std::string place = scope_of(incident);
  if (incident.kind == IncidentKind::pressure) {
    return fmt::format("{} {} ran short of memory, and nothing was killed.", opening, place);
  }
  if (incident.kind == IncidentKind::host_down) {
    return fmt::format("{} {} went down without shutting down{}.", opening, place,
                       incident.victims.empty() ? "" : ", after the loss of " + victims_of(incident));
  }
  if (incident.kind == IncidentKind::guard) {
    return fmt::format("{} a limit was passed on {}, and leakwatch stopped {}.", opening, place,
                       incident.victims.empty() ? "a run" : victims_of(incident));
  }
  if (incident.victims.empty()) return fmt::format("{} {} ran out of memory.", opening, place);
  return fmt::format("{} {} ran out of memory, and {} killed {}.", opening, place,
                     killer_of(incident.victims.front()), victims_of(incident));
}

std::string culprit_name(const Party& culprit) {
  return culprit.test ? test_of(culprit, 120) : process_of(culprit);
}

std::string holding_of(const Party& culprit, const Incident& incident) {
  std::string text = format_size(culprit.bytes);
  if (incident.limit_bytes) {
    text += fmt::format(" against a limit of {}", format_size(*incident.limit_bytes));
  } else if (incident.total_bytes > 0 && incident.kind != IncidentKind::guard) {
    text += fmt::format(" on a host with {}", format_size(incident.total_bytes));
  }
  if (culprit.bytes_per_second < kNoticeableGrowth) return text;
  return text +
         fmt::format(" and was growing by {}/s", format_size(static_cast<Bytes>(culprit.bytes_per_second)));
}

std::string shared_blame(const std::vector<Party>& culprits) {
  constexpr std::size_t kNamed = 3;
  std::vector<std::string> items;
  Bytes total = 0;
  for (const Party& culprit : culprits) {
    total += culprit.bytes;
    if (items.size() < kNamed)
      items.push_back(fmt::format("{} ({})", culprit_name(culprit), format_size(culprit.bytes)));
  }
  if (culprits.size() > kNamed) items.push_back(count_of(std::ssize(culprits) - std::ssize(items), "other"));
  return fmt::format("There was no single culprit: {} held {} between them.", joined_with_and(items),
                     format_size(total));
}

// A runner may try a test again after its worker was killed. That is still one culprit.
std::vector<Party> distinct_culprits(const Incident& incident) {
  std::vector<Party> culprits;
  std::set<std::pair<std::string, std::string>> tests;
  for (const Party& culprit : incident.culprits) {
    if (!culprit.test || tests.emplace(culprit.run.value_or(""), *culprit.test).second)
      culprits.push_back(culprit);
  }
  return culprits;
}

std::string who_caused_it(const Incident& incident) {
  const std::vector<Party> culprits = distinct_culprits(incident);
  if (culprits.empty()) return "No test or process stands out as the cause.";
  const Party& first = culprits.front();
  if (culprits.size() > 1 && culprits[1].bytes > first.bytes / 2) return shared_blame(culprits);
  // A stall, or too many handles.
  if (first.test && !is_about_memory(incident) && first.bytes < kMiB)
    return fmt::format("The cause was the test {}.", culprit_name(first));
  const std::string holding = holding_of(first, incident);
  if (first.test && !first.container.empty()) {
    return fmt::format("The cause was the test {}, whose {} held {}.", culprit_name(first),
                       container_of(first), holding);
  }
  if (first.test) {
    return fmt::format("The cause was the test {}, which had {} {}.", culprit_name(first),
                       first.test_finished ? "finished but still held" : "taken", holding);
  }
  return fmt::format("The cause was not a test: {}, {}, held {}.", process_of(first),
                     first.run ? "in a run but outside its tests" : "which belongs to no run", holding);
}

std::string warning_given(const IncidentRecord& record) {
  const Incident& incident = record.incident;
  if (incident.alerts.empty()) return "There was no alert";
  const double first = std::ranges::min(incident.alerts, {}, &Alert::time).time;
  const double lead = climax_of(record) - first;
  if (incident.kind == IncidentKind::pressure || lead <= 0) {
    return fmt::format("leakwatch raised the alert at {}", utc_time(first));
  }
  return fmt::format("leakwatch raised the alert {} earlier", format_duration(lead));
}

std::string swap_taken(const IncidentRecord& record) {
  if (record.incident.swap_total_bytes == 0) return "the host has no swap";
  Bytes lowest = record.timeline.front().swap_used_bytes;
  Bytes rise = 0;
  Bytes peak = 0;
  for (const HostPoint& point : record.timeline) {
    lowest = std::min(lowest, point.swap_used_bytes);
    rise = std::max(rise, point.swap_used_bytes - lowest);
    peak = std::max(peak, point.swap_used_bytes);
  }
  if (rise < kNoticeableSwap) return "the host did not swap";
  if (format_size(rise) == format_size(peak)) return format_size(peak) + " went to swap";
  return fmt::format("swap use rose by {} and peaked at {}", format_size(rise), format_size(peak));
}

std::string how_it_went(const IncidentRecord& record) {
  const Incident& incident = record.incident;
  std::vector<std::string> clauses{warning_given(record)};
  if (!record.timeline.empty()) clauses.push_back(swap_taken(record));
  if (incident.kind == IncidentKind::host_down) {
    if (!record.timeline.empty()) {
      clauses.push_back(format_size(record.timeline.back().available_bytes) +
                        " was available at the last record");
    }
  } else if (is_about_memory(incident)) {
    const auto over = end_of_trouble(record);
    clauses.push_back(over ? "it was over after " + format_duration(*over - incident.started_at)
                           : "it was not over when this was written");
  }
  return joined_with_and(clauses) + ".";
}

}  // namespace

std::vector<std::string> story_of(const IncidentRecord& record) {
  return {what_happened(record), who_caused_it(record.incident), how_it_went(record)};
}

double climax_of(const IncidentRecord& record) {
  const Incident& incident = record.incident;
  if (incident.kind == IncidentKind::host_down && !record.timeline.empty())
    return record.timeline.back().time;
  std::optional<double> first_kill;
  for (const Party& victim : incident.victims) {
    if (victim.killed_at && (!first_kill || victim.killed_at < first_kill)) first_kill = victim.killed_at;
  }
  return first_kill.value_or(incident.started_at);
}

bool is_about_memory(const Incident& incident) {
  return incident.kind != IncidentKind::guard || !incident.alerts.empty();
}

std::string test_of(const Party& party, std::size_t limit) {
  return test_literal({party.test.value_or(""), party.run.value_or(""), party.pid}, limit);
}

std::string process_of(const Party& party) {
  if (!party.container.empty() && party.pid == 0) return container_of(party);
  const std::string place = party.container.empty() ? "" : " in " + container_of(party);
  std::string_view name = base_name(party.program);
  if (name.empty()) name = party.command.empty() ? party.title : party.command;
  if (name.empty()) return fmt::format("pid {}{}", party.pid, place);
  return fmt::format("{} (pid {}){}", literal(name, 40), party.pid, place);
}

}  // namespace leakwatch
