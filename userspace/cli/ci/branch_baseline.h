#pragma once

#include <memory>
#include <optional>
#include <string>

#include "judge/compare/baselines.h"
#include "settings/store_location.h"
#include "shared_store/background_thread.h"

namespace leakwatch {

// What `--baseline branch:NAME` is wanted for: the runs of the report, as far as they are known yet.
struct BaselineSubject {
  ReportUnit unit = ReportUnit::one_run;
  Run run;
};

// Looks for that baseline. The shared store is read in the background, so that a suite need not wait for it.
class BranchBaseline {
 public:
  BranchBaseline(std::string branch, const BaselineSubject& subject,
                 const std::optional<StoreLocation>& shared_store);

  struct Outcome {
    std::optional<Report> report;
    std::string sentence;  // which it is, or why there is none; for a document
  };
  // Turns to this host's store if the shared one has none, or cannot be read.
  Outcome finish();

 private:
  using Found = Result<std::optional<Report>>;

  const std::string branch_;
  const Job job_;
  const BaselineNeed need_;
  const std::optional<StoreLocation> shared_store_;
  const std::shared_ptr<Found> found_ = std::make_shared<Found>();
  std::optional<BackgroundThread> search_;
};

}  // namespace leakwatch
