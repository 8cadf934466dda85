#pragma once

#include <CLI/CLI.hpp>
#include <map>
#include <optional>
#include <string>

#include "cli/ci/branch_baseline.h"
#include "judge/findings/gate.h"
#include "render/formats.h"

// What `run`, `job` and `merge` all do with a report: print it, write it, and turn it into an exit status.
namespace leakwatch {

struct ConclusionOptions {
  std::map<Format, std::string> outputs;  // the path of each report that is wanted
  Gate gate;
  std::optional<std::string> baseline;
  bool no_github = false;
};

void add_conclusion_flags(CLI::App& command, ConclusionOptions& options);

class Conclusion {
 public:
  // Finds what is wrong with the options now, before a suite has spent any time.
  // `other_files` are what the command writes besides, by flag.
  static Result<Conclusion> prepare(ConclusionOptions options,
                                    std::map<std::string, std::string> other_files = {});

  // Begins the search for a branch's baseline, if one is wanted. Call it after the last fork.
  void look_for_baseline(const BaselineSubject& subject);

  // Returns the exit status.
  int draw(const Report& report, int command_status);

  // The summary and the gate do without them.
  bool needs_tests() const;
  // A gate or a file does not do without the report.
  bool needs_report() const { return options_.gate.fail_on || !options_.outputs.empty(); }

 private:
  ConclusionOptions options_;
  std::optional<Report> baseline_;
  std::string baseline_branch_;
  std::optional<StoreLocation> shared_store_;
  std::unique_ptr<BranchBaseline> baseline_search_;
};

}  // namespace leakwatch
