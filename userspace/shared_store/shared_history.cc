#include "shared_store/shared_history.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "codec/json.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kLeastRunsSearched = 2000;
constexpr std::size_t kRunsSearchedAtOnce = 32;
constexpr std::size_t kLongestTestRow = 64 * kKiB;
constexpr std::size_t kMostNamesKept = 5;

std::optional<Test> parse_test_row(std::string_view line) {
  const auto row = line.size() <= kLongestTestRow ? parse_json(line) : fail("too long");
  if (!row) return std::nullopt;
  try {
    Test test;
    read_field(*row, "test", test.name);
    read_field(*row, "finished", test.finished);
    read_field(*row, "peak_bytes", test.peak_bytes);
    read_field(*row, "kept_bytes", test.kept_bytes);
    read_field(*row, "handles_left", test.handles_left);
    return test;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

// Collects, in one pass, the runs of the test that has this name and of a few that have it in theirs.
class HistorySearch {
 public:
  HistorySearch(SharedStoreReader& reader, const std::string& name, const RunFilter& filter)
      : reader_(reader), name_(name), filter_(filter) {}

  Result<> search(std::span<const IndexEntry> runs) {
    std::map<std::string, std::map<std::string, HistoryEntry>> by_run;  // and by the test's name
    std::vector<IndexEntry> hits;
    const auto read = reader_.read_test_rows(runs, [&](const IndexEntry& run, std::string_view rows) {
      auto tests = tests_in(rows);
      if (!tests.empty() && by_run.try_emplace(run.id, std::move(tests)).second) hits.push_back(run);
    });
    return read.and_then([&] { return reader_.runs_of(hits); }).map([&](const std::vector<Run>& found) {
      for (const Run& run : found) {
        if (!filter_(run)) continue;
        for (auto& [test, entry] : by_run[run.id]) add(test, run, std::move(entry));
      }
    });
  }

  // How many runs the test has that is meant, as far as is known.
  std::size_t found() const {
    if (entries_.contains(name_)) return entries_.at(name_).size();
    return entries_.size() == 1 ? entries_.begin()->second.size() : 0;
  }

  Result<TestHistory> finish(std::size_t limit) {
    if (entries_.empty()) {
      return fail(fmt::format("no run in it has a test called '{}'", printable(name_)),
                  "`leakwatch report --shared --format json` lists the tests of a run");
    }
    if (entries_.size() > 1 && !entries_.contains(name_)) {
      std::vector<std::string> tests;
      tests.reserve(entries_.size());
      for (const auto& [test, entries] : entries_) tests.push_back(test);
      return fail(fmt::format("more than one test has '{}' in its name", printable(name_)),
                  fmt::format("such as {}", fmt::join(tests, ", ")));
    }
    auto& [test, entries] = entries_.size() == 1 ? *entries_.begin() : *entries_.find(name_);
    entries.resize(std::min(entries.size(), limit));
    std::ranges::reverse(entries);
    find_level_shifts(entries);
    return TestHistory{test, std::move(entries)};
  }

 private:
  // Only the lines that hold the name are parsed.
  std::map<std::string, HistoryEntry> tests_in(std::string_view rows) const {
    const std::string quoted = dump(name_);
    const std::string_view spelled = std::string_view(quoted).substr(1, quoted.size() - 2);
    std::map<std::string, HistoryEntry> tests;
    for (std::size_t at = rows.find(spelled); at < rows.size(); at = rows.find(spelled, at + 1)) {
      const std::size_t start = rows.rfind('\n', at) + 1;
      at = std::min(rows.find('\n', at), rows.size());
      const std::optional<Test> test =
          start < at ? parse_test_row(rows.substr(start, at - start)) : std::nullopt;
      if (!test || !contains(test->name, name_) || !has_room_for(tests, test->name)) continue;
      HistoryEntry& entry = tests.try_emplace(test->name, HistoryEntry{.finished = true}).first->second;
      entry.usage.add(*test);
      entry.finished = entry.finished && test->finished;
    }
    return tests;
  }

  template <typename ByName>
  bool has_room_for(const ByName& tests, const std::string& test) const {
    return test == name_ || tests.size() < kMostNamesKept || tests.contains(test);
  }

  // A merged run and its shard are one run of the test. The shard knows the host.
  void add(const std::string& test, const Run& run, HistoryEntry entry) {
    if (!has_room_for(entries_, test)) return;
    std::vector<HistoryEntry>& entries = entries_[test];
    const auto covers = [](const Run& whole, const Run& part) {
      return std::ranges::any_of(whole.shards, [&](const Shard& shard) {
        return shard.id == part.id || std::ranges::count(part.shards, shard.id, &Shard::id) > 0;
      });
    };
    if (!run.shards.empty() &&
        std::ranges::any_of(entries, [&](const HistoryEntry& other) { return covers(run, other.run); }))
      return;
    std::erase_if(entries, [&](const HistoryEntry& other) { return covers(other.run, run); });
    entry.run = run;
    entries.push_back(std::move(entry));
  }

  SharedStoreReader& reader_;
  const std::string& name_;
  const RunFilter& filter_;
  std::map<std::string, std::vector<HistoryEntry>> entries_;  // by the test's name, newest first
};

}  // namespace

Result<TestHistory> load_shared_history(SharedStoreReader& reader, const std::string& name,
                                        const RunFilter& filter, std::size_t limit) {
  const std::size_t most = std::max(kLeastRunsSearched, limit);
  HistorySearch search(reader, name, filter);
  std::size_t searched = 0;
  const auto take = [&](std::span<const IndexEntry> entries) -> Result<bool> {
    while (!entries.empty() && search.found() < limit) {
      if (searched == most) {
        reader.warn(
            fmt::format("only the latest {} were searched; --repository, --branch and --until reach further",
                        count_of(static_cast<std::int64_t>(most), "run")));
        return false;
      }
      const std::size_t count = std::min({entries.size(), kRunsSearchedAtOnce, most - searched});
      if (const auto done = search.search(entries.first(count)); !done) return fail(done.error());
      searched += count;
      entries = entries.subspan(count);
    }
    return search.found() < limit;
  };
  return reader.scan_index(kRunIndex, filter, kMostKeysInPage, take).and_then([&] {
    return search.finish(limit);
  });
}

}  // namespace leakwatch
