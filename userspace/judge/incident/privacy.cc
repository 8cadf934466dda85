#include "judge/incident/privacy.h"

#include <algorithm>
#include <set>

#include "judge/incident/history_merger.h"

namespace leakwatch {
namespace {

void conceal_if_foreign(Party& party, const Viewer& viewer) {
  if (is_allowed(viewer, Action::read, party.uid)) return;
  party = {.command = "another user's process",
           .bytes = party.bytes,
           .bytes_per_second = party.bytes_per_second,
           .killed_at = party.killed_at,
           .killed_by = party.killed_by};
}

bool involves_user(const Incident& incident, const Viewer& viewer) {
  const auto own = [&](const Party& party) { return is_allowed(viewer, Action::read, party.uid); };
  return std::ranges::any_of(incident.culprits, own) || std::ranges::any_of(incident.victims, own);
}

// Everyone else's rows become one.
void fold_foreign_holders(HostHistory& record, const Viewer& viewer) {
  HistoryMerger visible;
  std::vector<int> index;
  for (const Holder& holder : record.holders) {
    const bool shown = holder.kind == HolderKind::rest || is_allowed(viewer, Action::read, holder.uid);
    index.push_back(
        visible.index_of(shown ? holder : Holder{.kind = HolderKind::rest, .label = "other users"}));
  }
  for (HostPoint& point : record.timeline) {
    std::map<int, Share> folded;
    for (const Share& share : point.shares) {
      const int holder = index.at(share.holder);
      Share& sum = folded.try_emplace(holder, Share{holder}).first->second;
      sum.bytes += share.bytes;
      sum.handles += share.handles;
    }
    point.shares.clear();
    for (const auto& [holder, share] : folded) point.shares.push_back(share);
  }
  record.holders = std::move(visible).finish().holders;
}

}  // namespace

std::optional<Incident> as_seen_by(Incident incident, const Viewer& viewer) {
  if (may_read_all(viewer)) return incident;
  const bool of_the_host =
      incident.scope == kHostScope && (incident.kind != IncidentKind::guard || !incident.alerts.empty());
  if (!of_the_host && !involves_user(incident, viewer)) return std::nullopt;

  if (!is_allowed(viewer, Action::read, common_owner(incident.culprits))) incident.stacks.clear();
  for (Party& culprit : incident.culprits) conceal_if_foreign(culprit, viewer);
  for (Party& victim : incident.victims) conceal_if_foreign(victim, viewer);
  if (incident.trigger) conceal_if_foreign(*incident.trigger, viewer);
  for (Alert& alert : incident.alerts) {
    if (!is_allowed(viewer, Action::read, alert.uid))
      alert = {
          .time = alert.time, .level = alert.level, .message = alert.headline, .headline = alert.headline};
  }
  return incident;
}

HostHistory as_seen_by(HostHistory record, const Viewer& viewer) {
  if (may_read_all(viewer)) return record;
  fold_foreign_holders(record, viewer);
  std::set<std::string> own_runs;
  for (const Holder& holder : record.holders) {
    if (holder.run) own_runs.insert(*holder.run);
  }
  std::erase_if(record.tests, [&](const TestSpan& test) { return !own_runs.contains(test.run); });
  return record;
}

Notice as_seen_by(Notice notice, const Viewer& viewer) {
  if (may_read_all(viewer) || notice.suspects.empty() ||
      is_allowed(viewer, Action::read, common_owner(notice.suspects)))
    return notice;
  const bool partly_own = std::ranges::any_of(
      notice.suspects, [&](const Party& party) { return is_allowed(viewer, Action::read, party.uid); });
  notice.message = notice.headline + (partly_own ? ": your tests and another user's processes are behind it"
                                                 : ": another user's processes are behind it");
  for (Party& suspect : notice.suspects) conceal_if_foreign(suspect, viewer);
  notice.job = {};
  return notice;
}

std::optional<unsigned> common_owner(const std::vector<Party>& parties) {
  if (parties.empty()) return std::nullopt;
  const bool one =
      std::ranges::all_of(parties, [&](const Party& party) { return party.uid == parties.front().uid; });
  return one ? parties.front().uid : std::nullopt;
}

}  // namespace leakwatch
