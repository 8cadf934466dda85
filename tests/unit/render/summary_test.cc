#include "render/summary.h"

#include <doctest/doctest.h>

#include <algorithm>

namespace leakwatch {

TEST_CASE("a summary makes room for its postscript") {
  Report report{.run = {.verdict = Verdict::leaks}};
  report.findings.assign(20,
                         {.severity = Severity::leak, .tests = {"a"}, .what = "file", .advice = "Close it."});
  const std::string postscript = std::string(12, '\n') + "fixed\n";
  const std::string summary = run_summary(report, false, postscript);
  CHECK(std::ranges::count(summary, '\n') <= 24);
  CHECK(summary.ends_with("and 18 more in the report\n" + postscript));
}

}  // namespace leakwatch
