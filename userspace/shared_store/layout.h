#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "judge/compare/baselines.h"
#include "model/incident.h"

// The keys of a shared store, which docs/shared-store.md describes. They are a released format: a change
// that an earlier reader would misread needs a new version, beside this one.
//
// Each key is written only by the host that has that run or incident, so writers need no lock. An index's
// keys begin with a time that counts down, so a listing has the newest first.
namespace leakwatch {

inline constexpr const char* kLayoutKey = "v1/layout.json";
inline constexpr const char* kRunIndex = "v1/runs/";
inline constexpr const char* kReportFolder = "v1/reports/";
inline constexpr const char* kIncidentIndex = "v1/incidents/";
inline constexpr const char* kExportFolder = "v1/exports/";

// Whether it can be a part of a key.
bool is_storable_id(std::string_view id);

// An id for a run that was made of others, from theirs.
std::string id_from_parts(std::string_view joined_ids);

// Of a whole report or incident, in its folder; or how the keys of ids that start so begin.
std::string document_key(std::string_view folder, std::string_view id);
std::string document_prefix(std::string_view folder, std::string_view id_start);
std::string id_in_document_key(std::string_view key);  // empty if it is none

std::string table_key(std::string_view table, double started_at, std::string_view id);

// "2026-09-21 14:30:00.250", in UTC.
std::string sql_timestamp(double unix_seconds);

// The keys of an index that sort after this one are of that time or earlier.
std::string index_position(std::string_view index, double unix_seconds);

// What the key of an index tells. What it has no room for is absent.
struct IndexEntry {
  std::string key;
  std::string id;
  double started_at = 0;  // to the millisecond
  std::optional<Verdict> verdict;
  std::optional<std::string> repository;
  std::optional<std::string> branch;
};

std::string run_index_key(const Run& run);
std::string incident_index_key(const Incident& incident);
std::optional<IndexEntry> parse_index_key(std::string_view index, const std::string& key);

// Each scope has an index of its own, and another for its merged runs. A key is all that an entry has.
std::string baseline_index(std::string_view scope, bool of_merged_runs);
std::string baseline_key(const Run& run);
BaselineCandidate baseline_candidate(const Run& run);
std::optional<BaselineCandidate> parse_baseline_key(std::string_view index, std::string_view key);

}  // namespace leakwatch
