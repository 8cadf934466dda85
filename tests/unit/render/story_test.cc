#include <doctest/doctest.h>

#include "model/text.h"
#include "render/document/document.h"
#include "render/incident_figures.h"
#include "render/incident_story.h"

namespace leakwatch {
namespace {

constexpr double kNoon = 1789992000;

IncidentRecord oom_incident() {
  IncidentRecord record;
  record.incident = {.kind = IncidentKind::oom_kill,
                     .host = "ci-7",
                     .scope = "host",
                     .started_at = kNoon - 40,
                     .ended_at = kNoon + 20,
                     .total_bytes = 8 * kGiB,
                     .swap_total_bytes = kGiB};
  record.incident.culprits = {{.run = "r", .test = "test_retry", .pid = 5, .bytes = 6 * kGiB}};
  record.incident.victims = {
      {.pid = 9, .program = "/bin/postgres", .killed_at = kNoon, .killed_by = "earlyoom"}};
  record.incident.alerts = {{.time = kNoon - 40}};
  record.timeline = {{.time = kNoon - 50},
                     {.time = kNoon - 1, .available_bytes = kMiB, .swap_used_bytes = kGiB}};
  return record;
}

std::string sentence(const IncidentRecord& record, int index) { return plain(story_of(record).at(index)); }

}  // namespace

TEST_CASE("the story keeps the victim apart from the culprit") {
  const IncidentRecord record = oom_incident();
  CHECK(sentence(record, 0) ==
        "At 12:00:00 UTC ci-7 ran out of memory, and earlyoom killed postgres (pid 9), a bystander.");
  CHECK(sentence(record, 1) ==
        "The cause was the test test_retry, which had taken 6.00 GiB on a host with 8.00 GiB.");
  CHECK(sentence(record, 2) ==
        "leakwatch raised the alert 40 s earlier, 1.00 GiB went to swap and it was over after 60 s.");
}

TEST_CASE("the story says what is not known") {
  IncidentRecord record = oom_incident();
  auto& culprits = record.incident.culprits;
  culprits[0].test_finished = true;
  CHECK(contains(sentence(record, 1), "finished but still held"));
  culprits.push_back({.run = "r", .test = "test_retry", .pid = 6, .bytes = 5 * kGiB});
  CHECK(contains(sentence(record, 1), "The cause was the test test_retry"));
  culprits.push_back({.test = "test_other", .bytes = 5 * kGiB});
  CHECK(contains(sentence(record, 1), "no single culprit"));
  culprits = {{.pid = 3, .program = "/usr/bin/java", .bytes = kGiB}};
  CHECK(contains(sentence(record, 1), "not a test: java (pid 3), which belongs to no run"));
  culprits.clear();
  CHECK(contains(sentence(record, 1), "No test or process stands out"));
  CHECK_FALSE(contains(sentence(record, 0), "bystander"));
}

TEST_CASE("each kill has its own time") {
  IncidentRecord record = oom_incident();
  auto& victims = record.incident.victims;
  victims.insert(victims.begin(), {.pid = 5, .program = "/bin/python", .killed_at = kNoon + 61});
  CHECK(sentence(with_agreeing_figures(record), 0) ==
        "At 12:00:00 UTC ci-7 ran out of memory, and earlyoom killed postgres (pid 9), a bystander, then "
        "python (pid 5), by the kernel, at 12:01:01.");
  victims.insert(victims.end(), 2, {.pid = 6, .killed_at = kNoon + 5});
  CHECK(sentence(with_agreeing_figures(record), 0).ends_with("then 3 more processes, the last at 12:01:01."));
}

TEST_CASE("an incident that is still open is over once its memory has stayed away") {
  IncidentRecord record = oom_incident();
  record.incident.ended_at.reset();
  record.holders = {{HolderKind::run, "pytest", "r"}};
  record.timeline = {{.time = kNoon - 1, .shares = {{0, 6 * kGiB}}},
                     {.time = kNoon + 2, .shares = {{0, kGiB}}}};
  CHECK(sentence(record, 2).ends_with("it was over after 42 s."));
  record.timeline.push_back({.time = kNoon + 9, .shares = {{0, 5 * kGiB}}});
  CHECK(sentence(record, 2).ends_with("it was not over when this was written."));
  record.incident.calm_at = kNoon + 1;
  CHECK(sentence(record, 2).ends_with("it was over after 41 s."));
}

TEST_CASE("a culprit has its test's exact rise, which the timeline reaches without outgrowing the host") {
  IncidentRecord record = oom_incident();
  record.holders = {{HolderKind::run, "pytest", "r"}, {.label = "kernel"}};
  record.tests = {{"r", "test_retry", 5, kNoon - 50, 50, false, 7 * kGiB}};
  record.timeline = {{.time = kNoon - 1, .available_bytes = kGiB, .shares = {{0, 4 * kGiB}, {1, 3 * kGiB}}}};
  SUBCASE("where the two measure one thing") {
    const IncidentRecord agreed = with_agreeing_figures(record);
    const HostPoint& point = agreed.timeline.at(0);
    CHECK((agreed.incident.culprits[0].bytes == 7 * kGiB && point.shares[0].bytes == 7 * kGiB));
    CHECK((bytes_in_use(agreed.incident, point) == 9 * kGiB && point.swap_used_bytes == kGiB));
  }
  SUBCASE("but not where its container is to blame") {
    record.incident.culprits[0].container = "db";
    const IncidentRecord agreed = with_agreeing_figures(record);
    CHECK((agreed.incident.culprits[0].bytes == 6 * kGiB && agreed.timeline[0].shares[0].bytes == 4 * kGiB));
  }
}

TEST_CASE("a host that went down did so at its last record") {
  IncidentRecord record = oom_incident();
  record.incident.kind = IncidentKind::host_down;
  record.incident.victims.clear();
  CHECK(sentence(record, 0) == "At 11:59:59 UTC ci-7 went down without shutting down.");
  CHECK(contains(sentence(record, 2), "1.0 MiB was available at the last record"));
}

TEST_CASE("Markdown stops at its limit, between blocks, and says so") {
  Document document{.title = "t"};
  document.blocks.assign(1000, Listing{"stack", {"frame"}});
  const std::string markdown = as_markdown(document, 2000);
  CHECK(markdown.size() <= 2000);
  CHECK(contains(markdown, "</details>\n\n*The rest is left out."));
}

TEST_CASE("two names side by side cannot add up to a log command") {
  CHECK_FALSE(contains(plain(literal("a#") + literal("#[error]")), "##["));
}

}  // namespace leakwatch
