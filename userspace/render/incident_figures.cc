#include "render/incident_figures.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <span>

namespace leakwatch {
namespace {

// The kernel tells of a kill before its victim has let go of anything.
constexpr double kSecondsAroundKill = 0.5;
constexpr std::size_t kMostParties =
    200;  // an agent records no more, and each costs a pass over the timeline

bool is_share_of(const Party& party, const Share& share, const IncidentRecord& record) {
  if (share.holder < 0 || share.holder >= std::ssize(record.holders)) return false;
  const Holder& holder = record.holders[share.holder];
  if (party.run && !party.container.empty()) {
    return holder.kind == HolderKind::container && holder.run == party.run &&
           holder.label == container_label(party.container, party.image);
  }
  return party.run ? holder.kind == HolderKind::run && holder.run == party.run
                   : holder.kind == HolderKind::process && holder.pid == party.pid;
}

// A test may have been tried again in another process, and its memory may be a child's.
TestSpan* span_of_culprit(IncidentRecord& record, const Party& culprit) {
  const auto likeness = [&](const TestSpan& span) {
    return std::tuple(span.run == culprit.run && span.name == culprit.test, span.pid == culprit.pid,
                      -std::abs(span.peak_bytes - culprit.bytes));
  };
  const auto best = std::ranges::max_element(record.tests, {}, likeness);
  return best != record.tests.end() && std::get<0>(likeness(*best)) ? &*best : nullptr;
}

// Figures that are further apart measure different things, as when the culprit is a test's tmpfs files.
bool measure_one_thing(Bytes a, Bytes b) { return std::max(a, b) <= 2 * std::min(a, b) + kMiB; }

// What the host had to spare gives way first, and then the other shares, from the least certain.
void raise_share(IncidentRecord& record, HostPoint& point, int holder, Bytes bytes) {
  auto own = std::ranges::find(point.shares, holder, &Share::holder);
  if (own == point.shares.end()) own = point.shares.insert(point.shares.begin(), Share{holder});
  Bytes missing = std::max<Bytes>(0, bytes - own->bytes);
  own->bytes += missing;
  const auto take = [&](Bytes most) {
    const Bytes taken = std::clamp<Bytes>(most, 0, missing);
    missing -= taken;
    return taken;
  };
  point.available_bytes -= take(point.available_bytes);
  point.swap_used_bytes += take(record.incident.swap_total_bytes - point.swap_used_bytes);
  for (Share& other : std::views::reverse(point.shares)) {
    if (other.holder != holder) other.bytes -= take(other.bytes);
  }
}

// Makes the party's band reach `bytes` between two times: at its highest point there, or else at a new one.
void reach(IncidentRecord& record, const Party& party, Bytes bytes, double from, double to) {
  const std::vector<Bytes> band = band_of(record, party);
  if (band.empty()) return;
  std::vector<HostPoint>& points = record.timeline;
  const auto first = std::ranges::lower_bound(points, from, {}, &HostPoint::time) - points.begin();
  const auto end = std::ranges::upper_bound(points, to, {}, &HostPoint::time) - points.begin();
  if (end == 0) return;
  auto at = first < end ? std::max_element(band.begin() + first, band.begin() + end) - band.begin() : end - 1;
  if (band[at] >= bytes) return;
  const auto share = std::ranges::find_if(
      points[at].shares, [&](const Share& each) { return is_share_of(party, each, record); });
  if (share == points[at].shares.end()) return;
  const int holder = share->holder;
  if (first >= end) {
    HostPoint later = points[at++];
    later.time = std::midpoint(from, to);
    points.insert(points.begin() + at, std::move(later));
  }
  raise_share(record, points[at], holder, bytes);
}

void settle_test(IncidentRecord& record, Party& culprit) {
  TestSpan* span = span_of_culprit(record, culprit);
  if (!span) return;
  if (culprit.test_finished) {
    if (measure_one_thing(span->kept_bytes, culprit.bytes)) span->kept_bytes = culprit.bytes;
    return;
  }
  if (!measure_one_thing(span->peak_bytes, culprit.bytes)) return;
  // A guard's victim is its culprit, and a killed process was last weighed up to a step before its test was.
  for (Party& victim : record.incident.victims) {
    const Bytes short_by = span->peak_bytes - victim.bytes;
    const bool is_a_step_short =
        victim.pid == span->pid && short_by > 0 && short_by <= kMiB + victim.bytes / 100;
    if (victim.test == culprit.test && (victim.bytes == culprit.bytes || is_a_step_short))
      victim.bytes = span->peak_bytes;
  }
  culprit.bytes = span->peak_bytes;
  reach(record, culprit, culprit.bytes, span->time, span->time + span->seconds + kSecondsAroundKill);
}

}  // namespace

IncidentRecord with_agreeing_figures(IncidentRecord record) {
  Incident& incident = record.incident;
  std::ranges::stable_sort(record.timeline, {}, &HostPoint::time);
  std::ranges::stable_sort(incident.victims, {}, [](const Party& victim) {
    return std::pair(!victim.killed_at, victim.killed_at);
  });
  for (Party& culprit :
       std::span(incident.culprits).first(std::min(incident.culprits.size(), kMostParties))) {
    const bool has_own_band = !culprit.run || !culprit.container.empty();
    if (culprit.test && !has_own_band) settle_test(record, culprit);
    if (has_own_band && !record.timeline.empty())
      reach(record, culprit, culprit.bytes, record.timeline.front().time, record.timeline.back().time);
  }
  for (const Party& victim :
       std::span(incident.victims).first(std::min(incident.victims.size(), kMostParties))) {
    if (!victim.killed_at || (victim.run && incident.kind == IncidentKind::guard)) continue;
    reach(record, victim, victim.bytes, *victim.killed_at - kSecondsAroundKill,
          *victim.killed_at + kSameMomentSeconds);
  }
  return record;
}

Bytes bytes_in_use(const Incident& incident, const HostPoint& point) {
  if (point.shares.empty()) return incident.total_bytes - point.available_bytes + point.swap_used_bytes;
  Bytes used = 0;
  for (const Share& share : point.shares) used += share.bytes;
  return used;
}

std::vector<Bytes> band_of(const IncidentRecord& record, const Party& party) {
  std::vector<Bytes> band(record.timeline.size());
  bool is_known = false;
  for (std::size_t i = 0; i < band.size(); ++i) {
    for (const Share& share : record.timeline[i].shares) {
      if (!is_share_of(party, share, record)) continue;
      band[i] += share.bytes;
      is_known = true;
    }
  }
  return is_known ? band : std::vector<Bytes>();
}

std::optional<double> end_of_trouble(const IncidentRecord& record) {
  const Incident& incident = record.incident;
  if (incident.kind == IncidentKind::host_down) return std::nullopt;
  if (incident.over_at() || incident.culprits.empty()) return incident.over_at();
  double last_trouble = incident.started_at;
  for (const Alert& alert : incident.alerts) last_trouble = std::max(last_trouble, alert.time);
  for (const Party& victim : incident.victims)
    last_trouble = std::max(last_trouble, victim.killed_at.value_or(0));

  // It is over from where the first culprit's band stays below half of its peak.
  const std::vector<Bytes> band = band_of(record, incident.culprits.front());
  const Bytes peak = band.empty() ? 0 : std::ranges::max(band);
  std::optional<double> over;
  for (std::size_t i = band.size(); i > 0 && 2 * band[i - 1] < peak; --i) {
    if (record.timeline[i - 1].time > last_trouble) over = record.timeline[i - 1].time;
  }
  return over;
}

}  // namespace leakwatch
