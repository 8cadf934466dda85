#include "judge/incident/open_incident.h"

#include <algorithm>

namespace leakwatch {
namespace {

constexpr Nanos kRecoveryRecorded = 1min;
constexpr Nanos kLongestIncident = 6h;
constexpr std::size_t kMaxCulprits = 32;
constexpr std::size_t kMaxAccused = 256;
constexpr std::size_t kMaxIncidentEvents = 200;  // of each kind; the first ones tell the story
constexpr Bytes kFirstPerLastCulprit = 10;       // who holds under a tenth of the worst is a bystander
constexpr Bytes kFirstPerRunnerCulprit = 2;      // every runner grows as it starts
constexpr Bytes kLeastCulprit = kMiB;

// A test answers for all that it added, however long ago. Anything else may be large by right, and
// answers for its growth.
Bytes weight_of(const Holding& holding) {
  return holding.party.test ? holding.party.bytes : holding.grown_bytes;
}

}  // namespace

OpenIncident::OpenIncident(Incident incident, Nanos now, Nanos lead_up)
    : incident_(std::move(incident)), opened_at_(now), growing_since_(now - lead_up), troubled_at_(now) {}

void OpenIncident::weigh(Nanos now, const std::vector<Holding>& holdings) {
  note_trouble(now);
  for (const Holding& holding : holdings) {
    if (weight_of(holding) >= kLeastCulprit) accuse(holding, false);
  }
  rank();
}

void OpenIncident::note_alert(Nanos now, Alert alert) {
  note_trouble(now);
  if (incident_.alerts.size() < kMaxIncidentEvents) incident_.alerts.push_back(std::move(alert));
}

void OpenIncident::note_kill(Nanos now, Party victim, std::optional<Party> trigger) {
  note_trouble(now);
  incident_.kind = std::max(incident_.kind, IncidentKind::oom_kill);
  if (!incident_.trigger) incident_.trigger = std::move(trigger);
  const bool known =
      std::ranges::count(incident_.victims, victim.pid, &Party::pid) > 0;  // SIGTERM, then SIGKILL
  if (!known && incident_.victims.size() < kMaxIncidentEvents) incident_.victims.push_back(std::move(victim));
}

void OpenIncident::note_guard(Nanos now, const Holding& culprit, std::optional<Party> victim) {
  note_trouble(now);
  incident_.kind = std::max(incident_.kind, IncidentKind::guard);
  if (victim && incident_.victims.size() < kMaxIncidentEvents)
    incident_.victims.push_back(std::move(*victim));
  accuse(culprit, true);
  rank();
}

void OpenIncident::note_stacks(std::vector<Stack> stacks) {
  for (Stack& stack : stacks) {
    if (incident_.stacks.size() < kMaxIncidentEvents) incident_.stacks.push_back(std::move(stack));
  }
}

void OpenIncident::note_handles(const std::string& key, std::vector<HandleGroup> handles) {
  const auto found = accused_.find(key);
  if (found == accused_.end() || handles.empty()) return;
  found->second.party.handles = std::move(handles);
  rank();
}

bool OpenIncident::blames_run(const std::string& run) const {
  return std::ranges::any_of(incident_.culprits, [&](const Party& culprit) { return culprit.run == run; });
}

std::vector<Holding> OpenIncident::culprits() const {
  std::vector<Holding> holdings;
  holdings.reserve(ranked_.size());
  for (const std::string& key : ranked_) holdings.push_back({key, accused_.at(key).party});
  return holdings;
}

bool OpenIncident::is_over(Nanos now, bool alert_is_open) const {
  return now - opened_at_ >= kLongestIncident || (!alert_is_open && now - troubled_at_ >= kRecoveryRecorded);
}

void OpenIncident::note_calm(Nanos now, bool alert_is_open) {
  // An alert is resolved minutes after the trouble, where the memory stays in use.
  const Nanos calm = alert_is_open ? now : std::min(now, troubled_at_ + 1s);
  if (!incident_.calm_at)
    incident_.calm_at = incident_.started_at + to_seconds(std::max(calm, opened_at_) - opened_at_);
}

void OpenIncident::note_trouble(Nanos now) {
  troubled_at_ = now;
  incident_.calm_at.reset();
}

void OpenIncident::accuse(const Holding& holding, bool proven) {
  const auto [entry, is_new] = accused_.try_emplace(holding.key);
  Accused& accused = entry->second;
  accused.proven |= proven;
  if (!is_new && weight_of(holding) <= accused.weight) return;
  Party worst = holding.party;
  worst.bytes_per_second = std::max(worst.bytes_per_second, accused.party.bytes_per_second);
  if (worst.handles.empty()) worst.handles = std::move(accused.party.handles);
  accused.party = std::move(worst);
  accused.weight = weight_of(holding);
}

void OpenIncident::rank() {
  std::vector<std::map<std::string, Accused>::iterator> order;
  Bytes heaviest = 0;
  for (auto entry = accused_.begin(); entry != accused_.end(); ++entry) {
    order.push_back(entry);
    heaviest = std::max(heaviest, entry->second.weight);
  }
  std::ranges::stable_sort(order, std::greater{},
                           [](auto entry) { return std::pair(entry->second.proven, entry->second.weight); });

  incident_.culprits.clear();
  ranked_.clear();
  for (std::size_t i = 0; i < order.size(); ++i) {
    const auto& [key, accused] = *order[i];
    const bool of_a_runner = accused.party.run && !accused.party.test;
    const Bytes least = heaviest / (of_a_runner ? kFirstPerRunnerCulprit : kFirstPerLastCulprit);
    if (i < kMaxCulprits && (accused.proven || accused.weight >= least)) {
      incident_.culprits.push_back(accused.party);
      ranked_.push_back(key);
    } else if (i >= kMaxAccused) {
      accused_.erase(order[i]);
    }
  }
}

}  // namespace leakwatch
