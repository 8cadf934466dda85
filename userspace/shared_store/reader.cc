#include "shared_store/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "codec/incident.h"
#include "codec/json.h"
#include "codec/report.h"
#include "kernel/machine.h"
#include "model/text.h"
#include "render/gzip.h"
#include "render/read_report.h"

namespace leakwatch {
namespace {

constexpr Bytes kLargestIndexEntry = 2 * kMiB;
constexpr Bytes kLargestPackedDocument = 256 * kMiB;
constexpr Bytes kLargestPackedTable = 32 * kMiB;
constexpr std::size_t kEntriesReadAtOnce = 128;
constexpr int kMostWarnings = 5;
// What a host with a wild clock wrote would otherwise stay the newest for good.
constexpr double kMostClockSkewSeconds = 86400;

double latest_credible_time() { return unix_now() + kMostClockSkewSeconds; }

// What the key has no room for may fit.
bool may_fit(const IndexEntry& entry, RunFilter filter) {
  if (!entry.repository) filter.repository.clear();
  if (!entry.branch) filter.branch.clear();
  if (!entry.verdict) filter.verdicts.clear();
  return RunFilter{.repository = filter.repository, .branch = filter.branch, .verdicts = filter.verdicts}(
      {.verdict = entry.verdict.value_or(Verdict::clean),
       .job = {.repository = entry.repository.value_or(""), .branch = entry.branch.value_or("")}});
}

auto not_what_its_key_says() { return fail("has another id than its key says"); }

}  // namespace

void SharedStoreReader::leave_out(const std::string& key, const Error& why) {
  if (why.code == ENOENT) return;  // it has just expired
  if (++left_out_ <= kMostWarnings)
    warn_(fmt::format("{} in the shared store is left out: {}", key, why.message));
  if (left_out_ == kMostWarnings + 1) warn_("so are more");
}

Result<> SharedStoreReader::scan_index(const char* index, const RunFilter& filter, std::size_t expected,
                                       const TakeEntries& take) {
  const KeyQuery query{
      .prefix = index,
      .after = index_position(index, std::min(filter.until.value_or(INFINITY), latest_credible_time())),
      .page_size =
          filter == RunFilter{} ? std::clamp<std::size_t>(expected, 1, kMostKeysInPage) : kMostKeysInPage};
  return store_->for_each_page(query, [&](std::span<const std::string> keys) {
    std::vector<IndexEntry> entries;
    bool is_past_the_oldest = false;
    for (const std::string& key : keys) {
      std::optional<IndexEntry> entry = parse_index_key(index, key);
      is_past_the_oldest =
          is_past_the_oldest || (entry && entry->started_at + 0.001 < filter.since.value_or(0));
      if (entry && !is_past_the_oldest && may_fit(*entry, filter)) entries.push_back(std::move(*entry));
    }
    return take(entries).map([&](bool wants_more) { return wants_more && !is_past_the_oldest; });
  });
}

template <typename Summary>
Result<std::vector<Summary>> SharedStoreReader::read_entries(std::span<const IndexEntry> entries) {
  std::vector<std::string> keys;
  std::ranges::transform(entries, std::back_inserter(keys), &IndexEntry::key);
  return store_->get(keys, kLargestIndexEntry).map([&](const std::vector<Result<std::string>>& bodies) {
    std::vector<Summary> summaries;
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      Result<Summary> summary = bodies[i].and_then(decode_text<Summary>);
      if (summary && summary->id != entries[i].id) summary = not_what_its_key_says();
      if (summary) summaries.push_back(std::move(*summary));
      if (!summary) leave_out(keys[i], summary.error());
    }
    return summaries;
  });
}

template <typename Summary, typename Wanted>
Result<std::vector<Summary>> SharedStoreReader::read_index(const char* index, const RunFilter& filter,
                                                           std::size_t limit, Wanted is_wanted) {
  std::vector<Summary> found;
  const auto take = [&](std::span<const IndexEntry> entries) -> Result<bool> {
    while (!entries.empty() && found.size() < limit) {
      const std::size_t count = std::min({entries.size(), limit - found.size(), kEntriesReadAtOnce});
      const auto summaries = read_entries<Summary>(entries.first(count));
      if (!summaries) return fail(summaries.error());
      std::ranges::copy_if(*summaries, std::back_inserter(found), is_wanted);
      entries = entries.subspan(count);
    }
    return found.size() < limit;
  };
  return scan_index(index, filter, limit, take).map([&] { return std::move(found); });
}

Result<std::vector<Run>> SharedStoreReader::runs_of(std::span<const IndexEntry> entries) {
  return read_entries<Run>(entries);
}

Result<std::vector<Run>> SharedStoreReader::runs(const RunFilter& filter, std::size_t limit) {
  return read_index<Run>(kRunIndex, filter, limit, filter);
}

Result<std::vector<Incident>> SharedStoreReader::incidents(std::size_t limit) {
  return read_index<Incident>(kIncidentIndex, {}, limit, [](const Incident&) { return true; });
}

Result<std::string> SharedStoreReader::complete_id(const char* index, const char* folder,
                                                   const std::string& start, std::string_view noun) {
  std::vector<std::string> ids;
  const auto take_latest = [&](std::span<const IndexEntry> entries) -> Result<bool> {
    if (!entries.empty()) ids = {entries.front().id};
    return ids.empty();
  };
  const auto take_matches = [&](std::span<const std::string> keys) -> Result<bool> {
    std::ranges::transform(keys, std::back_inserter(ids), id_in_document_key);
    std::erase(ids, "");
    return ids.size() < 2;
  };
  Result<> listed;
  if (start.empty()) listed = scan_index(index, {}, 1, take_latest);
  if (is_storable_id(start))
    listed = store_->for_each_page({.prefix = document_prefix(folder, start), .page_size = 10}, take_matches);
  if (!listed) return fail(listed.error());
  if (std::ranges::count(ids, start) > 0) return start;
  if (ids.size() == 1) return ids.front();
  if (ids.size() > 1) return fail(fmt::format("more than one {}'s id starts with '{}'", noun, start));
  if (start.empty()) return fail(fmt::format("it has no {} yet", noun));
  return fail(fmt::format("it has no {} '{}'", noun, printable(start)),
              fmt::format("`leakwatch {}s --shared` lists them", noun));
}

Result<std::string> SharedStoreReader::read_packed(const std::string& key) {
  return store_->get_one(key, kLargestPackedDocument).and_then([&](const std::string& packed) {
    return gunzip(packed, kLargestReport).map_error([&](const Error& error) {
      return Error{key + " " + error.message};
    });
  });
}

Result<Report> SharedStoreReader::report_with_id(const std::string& id) {
  const std::string key = document_key(kReportFolder, id);
  return read_packed(key).and_then([&](const std::string& text) {
    Result<Report> report = parse_report(text);
    if (report && report->run.id != id) report = not_what_its_key_says();
    return std::move(report).map_error([&](const Error& error) { return Error{key + " " + error.message}; });
  });
}

Result<Report> SharedStoreReader::report(const std::string& id) {
  return complete_id(kRunIndex, kReportFolder, id, "run").and_then([&](const std::string& whole) {
    return report_with_id(whole);
  });
}

Result<IncidentRecord> SharedStoreReader::incident(const std::string& id) {
  const auto whole = complete_id(kIncidentIndex, kExportFolder, id, "incident");
  if (!whole) return fail(whole.error());
  const std::string key = document_key(kExportFolder, *whole);
  return read_packed(key).and_then([&](const std::string& text) {
    Result<IncidentRecord> record = parse_incident(text);
    if (record && record->incident.id != *whole) record = not_what_its_key_says();
    return std::move(record).map_error([&](const Error& error) { return Error{key + " " + error.message}; });
  });
}

Result<std::vector<BaselineCandidate>> SharedStoreReader::baseline_candidates(const std::string& scope) {
  constexpr std::size_t kMergedRunsRead = 10;
  std::vector<BaselineCandidate> candidates;
  for (const bool of_merged_runs : {true, false}) {
    const std::string index = baseline_index(scope, of_merged_runs);
    const KeyQuery query{.prefix = index,
                         .after = index_position(index, latest_credible_time()),
                         .page_size = of_merged_runs ? kMergedRunsRead : kBaselineCandidatesRead};
    const auto listed = store_->for_each_page(query, [&](std::span<const std::string> keys) -> Result<bool> {
      for (const std::string& key : keys) {
        if (auto candidate = parse_baseline_key(index, key)) candidates.push_back(std::move(*candidate));
      }
      return keys.empty();
    });
    if (!listed) return fail(listed.error());
  }
  return candidates;
}

Result<> SharedStoreReader::read_test_rows(
    std::span<const IndexEntry> entries,
    const std::function<void(const IndexEntry&, std::string_view)>& take) {
  std::vector<std::string> keys;
  for (const IndexEntry& entry : entries) keys.push_back(table_key("tests", entry.started_at, entry.id));
  return store_->get(keys, kLargestPackedTable).map([&](const std::vector<Result<std::string>>& bodies) {
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      const auto rows =
          bodies[i].and_then([](const std::string& packed) { return gunzip(packed, kLargestReport); });
      if (rows) take(entries[i], *rows);
      if (!rows) leave_out(keys[i], rows.error());
    }
  });
}

}  // namespace leakwatch
