#include <doctest/doctest.h>

#include "model/text.h"
#include "render/document/document.h"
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
