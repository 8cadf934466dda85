#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "model/text.h"
#include "render/describe.h"
#include "render/incident_figures.h"
#include "render/incident_story.h"
#include "render/phrases.h"

namespace leakwatch {
namespace {

constexpr std::size_t kIncidentRows = 200;

template <typename Row>
std::span<const Row> first_rows(const std::vector<Row>& rows) {
  return std::span(rows).first(std::min(rows.size(), kIncidentRows));
}

Badge badge_of(IncidentKind kind) {
  switch (kind) {
    case IncidentKind::pressure: return {"pressure", Tone::warning};
    case IncidentKind::guard: return {"guard", Tone::warning};
    case IncidentKind::oom_kill: return {"OOM kill", Tone::bad};
    case IncidentKind::host_down: return {"host down", Tone::bad};
  }
  return {};
}

Cell time_cell(double time) { return {utc_time(time), time}; }

Cell test_cell(const Party& party) {
  if (!party.test) return {party.run ? "between tests" : "not a test"};
  return {test_of(party) + (party.test_finished ? " (finished)" : "")};
}

// A title is worth showing only where the process changed it.
Cell process_cell(const Party& party) {
  const bool renamed = !party.title.empty() && !base_name(party.program).starts_with(party.title);
  return {process_of(party) + (renamed ? ", titled " + literal(party.title, 60) : "")};
}

Cell growth_cell(const Party& party) {
  const auto rate = static_cast<Bytes>(party.bytes_per_second);
  return rate > 0 && !party.test_finished ? Cell{format_size(rate) + "/s", rate} : Cell{};
}

Table culprit_table(const Incident& incident) {
  Table table{.columns = {"Blamed for", "Growth", "Test", "Process", "Command", "Run"}};
  for (const Party& party : first_rows(incident.culprits)) {
    table.rows.push_back({size_cell(party.bytes),
                          growth_cell(party),
                          test_cell(party),
                          process_cell(party),
                          {literal(party.command, 120)},
                          {literal(party.run.value_or(""))}});
  }
  return table;
}

Table victim_table(const Incident& incident) {
  Table table{.columns = {"Killed", "By", "Held", "Test", "Process", "Command"}};
  for (const Party& party : first_rows(incident.victims)) {
    table.rows.push_back({party.killed_at ? time_cell(*party.killed_at) : Cell{},
                          {printable(party.killed_by)},
                          size_cell(party.bytes),
                          test_cell(party),
                          process_cell(party),
                          {literal(party.command, 120)}});
  }
  return table;
}

void add_trigger(Document& document, const Party& trigger, const std::vector<Party>& culprits) {
  const bool is_culprit = std::ranges::count(culprits, trigger.pid, &Party::pid) > 0;
  document.blocks.emplace_back(Heading{"Trigger"});
  document.blocks.emplace_back(Paragraph{
      fmt::format("The last to ask for memory was {}{}.{}", process_cell(trigger).text,
                  trigger.test ? ", in " + test_of(trigger) : "", is_culprit ? "" : " It is not to blame.")});
}

Table alert_table(const Incident& incident, Medium medium) {
  Table table{.columns = {"Time", "Level", "Message", "Test"}};
  for (const Alert& alert : first_rows(incident.alerts)) {
    const std::string message = alert.message.empty() ? alert.test.value_or("") : alert.message;
    // The message names the test too, but is no link.
    const std::string test = medium == Medium::page ? test_of({.run = alert.run, .test = alert.test}) : "";
    table.rows.push_back(
        {time_cell(alert.time), {std::string(name_of(alert.level))}, {literal(message, 400)}, {test}});
  }
  return table;
}

Table handle_table(const Incident& incident) {
  Table table{.columns = {"Open", "Pattern", "Process", "Test"}};
  std::set<int> listed;  // several culprits may be tests of one process
  for (const Party& party : incident.culprits) {
    if (!listed.insert(party.pid).second) continue;
    for (const HandleGroup& group : party.handles) {
      if (table.rows.size() == kIncidentRows) return table;
      table.rows.push_back(
          {count_cell(group.count), {literal(group.pattern)}, {process_of(party)}, {test_of(party)}});
    }
  }
  return table;
}

// Where the first culprit's band is highest, or else the host's use. Not after the last kill: a dying process
// gives back its memory before its run's figure falls.
const HostPoint& worst_point(const IncidentRecord& record) {
  constexpr double kSecondsToDie = 2;
  const Incident& incident = record.incident;
  const std::vector<Bytes> band =
      incident.culprits.empty() ? std::vector<Bytes>() : band_of(record, incident.culprits.front());
  const double end = record.timeline.back().time;
  const double last_kill = incident.victims.empty() ? end : incident.victims.back().killed_at.value_or(end);
  return *std::ranges::max_element(record.timeline, {}, [&](const HostPoint& point) {
    return std::tuple(
        point.time <= last_kill + kSameMomentSeconds, point.time >= incident.started_at - kSecondsToDie,
        band.empty() ? 0 : band[&point - record.timeline.data()], bytes_in_use(incident, point));
  });
}

// Every holder at one moment, so that the rows add up to the host.
void add_holders(Document& document, const IncidentRecord& record) {
  if (record.timeline.empty()) return;
  const HostPoint& worst = worst_point(record);
  std::vector<Share> shares = worst.shares;
  std::ranges::stable_sort(shares, std::greater(), &Share::bytes);
  Table table{.columns = {"Memory", "Handles", "Kind", "Holder", "Started by", "Job"}};
  for (const Share& share : shares) {
    if (share.holder < 0 || share.holder >= std::ssize(record.holders)) continue;
    const Holder& holder = record.holders[share.holder];
    const bool is_rest = holder.kind == HolderKind::rest;
    table.rows.push_back({size_cell(share.bytes),
                          share.handles > 0 ? count_cell(share.handles) : Cell{},
                          {std::string(name_of(holder.kind))},
                          {is_rest ? printable(holder.label) : literal(holder.label, 120)},
                          {test_of({.run = holder.run, .test = holder.test})},
                          {job_of(holder.job)}});
  }
  document.add_table(fmt::format("Who held the {} in use at {}",
                                 format_size(bytes_in_use(record.incident, worst)), utc_time(worst.time)),
                     table, "Holders");
}

// A few moments, closer together near the worst one.
Table moment_table(const IncidentRecord& record) {
  Table table{.columns = {"Time", "Available", "Swap used", "Stalled"}};
  const double climax = climax_of(record);
  const HostPoint* previous = nullptr;
  for (const double offset : {-1800, -600, -120, -60, -30, -10, -5, -2, 0, 5, 30}) {
    const auto after = std::ranges::upper_bound(record.timeline, climax + offset, {}, &HostPoint::time);
    if (after == record.timeline.begin()) continue;
    const HostPoint& point = *std::prev(after);
    if (std::exchange(previous, &point) == &point) continue;
    const Cell stalled =
        point.pressure ? Cell{fmt::format("{:.0f}%", *point.pressure * 100), point.pressure} : Cell{};
    table.rows.push_back(
        {time_cell(point.time), size_cell(point.available_bytes), size_cell(point.swap_used_bytes), stalled});
  }
  return table;
}

// A stack is of the culprit that has its process.
void add_incident_stacks(Document& document, const IncidentRecord& record, Medium medium) {
  const Incident& incident = record.incident;
  if (!incident.stacks.empty()) document.blocks.emplace_back(Heading{"Stacks"});
  for (const Stack& stack : first_rows(incident.stacks)) {
    const auto found = std::ranges::find(incident.culprits, stack.pid, &Party::pid);
    const Party party = found == incident.culprits.end() ? Party{} : *found;
    const auto holder = std::ranges::find(record.holders, party.run, &Holder::run);
    const SourceLinks links(holder == record.holders.end() ? Job{} : holder->job, "");
    Listing listing = listing_of(stack, {.most_lines = frames_for(medium), .links = &links});
    if (party.test && medium == Medium::page) listing.title += ", of " + test_of(party);
    document.blocks.emplace_back(std::move(listing));
  }
}

}  // namespace

Document describe_incident(const IncidentRecord& record, Medium medium) {
  const Incident& incident = record.incident;
  Document document{.badge = badge_of(incident.kind),
                    .title = "leakwatch incident " + literal(incident.id),
                    .story = story_of(record)};
  document.add_fact("Host", literal(incident.host));
  document.add_fact("Began", utc_date(incident.started_at));
  if (!record.timeline.empty()) {
    const auto in_use = [&](const HostPoint& point) { return bytes_in_use(incident, point); };
    document.add_fact("Peak in use", format_size(in_use(std::ranges::max(record.timeline, {}, in_use))));
  }
  document.add_fact("RAM", format_size(incident.total_bytes));
  document.add_fact("Swap", incident.swap_total_bytes > 0 ? format_size(incident.swap_total_bytes) : "none");
  if (incident.limit_bytes) document.add_fact("Limit", format_size(*incident.limit_bytes));

  document.add_table("Culprits", culprit_table(incident));
  document.add_table("Victims", victim_table(incident));
  if (incident.trigger) add_trigger(document, *incident.trigger, incident.culprits);
  document.add_table("Alerts", alert_table(incident, medium));
  add_holders(document, record);
  if (medium == Medium::paper) document.add_table("Timeline", moment_table(record));
  document.add_table("The culprits' handles", handle_table(incident), "Handles");
  add_incident_stacks(document, record, medium);
  return document;
}

}  // namespace leakwatch
