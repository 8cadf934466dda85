// A report that a user gives as a file, through every format, a comparison and a merge.
#include "judge/compare/changes.h"
#include "judge/shards/merge_shards.h"
#include "render/formats.h"
#include "render/read_report.h"
#include "render/summary.h"
#include "support/target.h"

void leakwatch::fuzz(std::string_view input) {
  const auto report = parse_report(input);
  if (!report) return;
  for (const Format format :
       {Format::text, Format::html, Format::markdown, Format::junit, Format::perfetto, Format::pprof})
    (void)render_report(*report, format);
  expect(!contains(run_summary(*report, false), "\x1b"), "a summary has no escapes");
  expect(parse_report(*render_report(*report, Format::json)).has_value(), "a report reads back");
  finding_changes(*report, *report);
  Report twin = *report;
  twin.run.id += "-twin";
  if (const auto merged = merge_shards({*report, twin})) (void)render_report(*merged, Format::text);
}
