#include "cli/ci/github.h"

#include <fcntl.h>

#include <cstdlib>

#include "cli/ci/source_place.h"
#include "cli/output.h"
#include "kernel/files.h"
#include "model/fd.h"
#include "render/annotations.h"

namespace leakwatch {
namespace {

// GitHub drops the whole of a larger one, with what the suite wrote there.
constexpr Bytes kLargestStepSummary = kMiB;
constexpr Bytes kOurShareOfSummary = 128 * kKiB;

std::string github_variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

Result<> add_to_step_summary(const std::string& path, const Document& document) {
  const Fd file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0644));
  if (!file) return fail_errno("cannot write the step summary " + path);
  const Bytes room = kLargestStepSummary - std::max<Bytes>(::lseek(file.get(), 0, SEEK_END), 0) - 2;
  if (room < kKiB) return fail("the step summary is full, so this run is not in it");
  return write_all(file.get(), "\n\n" + as_markdown(document, std::min(room, kOurShareOfSummary)));
}

}  // namespace

bool is_on_github() { return github_variable("GITHUB_ACTIONS") == "true"; }

void tell_github(const Report& report, const Document& document, Severity failing) {
  if (!is_on_github()) return;
  const std::string workspace = github_variable("GITHUB_WORKSPACE");
  print_to_stderr(github_annotations(report, failing, [&](const Finding& finding) {
    return source_place_of(finding, report.run.directory,
                           workspace.empty() ? report.run.directory : workspace);
  }));
  const std::string summary = github_variable("GITHUB_STEP_SUMMARY");
  if (summary.empty()) return;
  if (const auto added = add_to_step_summary(summary, document); !added) print_error(added.error());
}

}  // namespace leakwatch
