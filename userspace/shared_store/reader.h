#pragma once

#include <functional>
#include <memory>

#include "shared_store/layout.h"
#include "shared_store/objects/object_store.h"
#include "store/run_filter.h"

namespace leakwatch {

// Answers from a shared store what the local one answers for its host. Nothing in it is trusted: an object
// that is damaged, too large or not what its key says is left out of a list, and `warn` is told.
class SharedStoreReader {
 public:
  using Warn = std::function<void(const std::string&)>;
  using TakeEntries = std::function<Result<bool>(std::span<const IndexEntry>)>;

  SharedStoreReader(std::unique_ptr<ObjectStore> store, Warn warn)
      : store_(std::move(store)), warn_(std::move(warn)) {}

  // Newest first.
  Result<std::vector<Run>> runs(const RunFilter& filter, std::size_t limit);
  Result<std::vector<Incident>> incidents(std::size_t limit);

  // By an id or its start. Empty means the latest.
  Result<Report> report(const std::string& id);
  Result<IncidentRecord> incident(const std::string& id);

  // Two listings, however many runs there are; and one request for a report.
  Result<std::vector<BaselineCandidate>> baseline_candidates(const std::string& scope);
  Result<Report> report_with_id(const std::string& id);

  // The entries whose keys fit the filter, newest first, until `take` returns false. `expected` is how many
  // it is likely to want.
  Result<> scan_index(const char* index, const RunFilter& filter, std::size_t expected,
                      const TakeEntries& take);
  Result<std::vector<Run>> runs_of(std::span<const IndexEntry> entries);

  // Each run's rows of the table of tests, one run at a time.
  Result<> read_test_rows(std::span<const IndexEntry> entries,
                          const std::function<void(const IndexEntry&, std::string_view)>& take);

  void warn(const std::string& line) const { warn_(line); }

 private:
  template <typename Summary>
  Result<std::vector<Summary>> read_entries(std::span<const IndexEntry> entries);
  template <typename Summary, typename Wanted>
  Result<std::vector<Summary>> read_index(const char* index, const RunFilter& filter, std::size_t limit,
                                          Wanted is_wanted);
  Result<std::string> complete_id(const char* index, const char* folder, const std::string& start,
                                  std::string_view noun);
  Result<std::string> read_packed(const std::string& key);
  void leave_out(const std::string& key, const Error& why);

  std::unique_ptr<ObjectStore> store_;
  Warn warn_;
  int left_out_ = 0;
};

}  // namespace leakwatch
