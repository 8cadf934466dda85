#include "shared_store/layout.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "model/text.h"
#include "shared_store/objects/digest.h"

namespace leakwatch {
namespace {

// Thirteen digits of milliseconds last until the year 2286. The first five name a folder, of about a day.
constexpr std::int64_t kLastMillisecond = 9'999'999'999'999;
constexpr std::int64_t kMillisecondsInFolder = 100'000'000;
constexpr std::size_t kLongestId = 40;
constexpr std::size_t kLongestKeyField = 80;  // a file's name may have 255 bytes
constexpr std::string_view kUnknownField = "~";
constexpr std::string_view kDocumentEnding = ".json.gz";
constexpr std::string_view kEntryEnding = ".json";

std::int64_t milliseconds_of(double unix_seconds) {
  return unix_seconds > 0 ? std::llround(std::min(unix_seconds * 1000, static_cast<double>(kLastMillisecond)))
                          : 0;
}

// The letters that remain need no quoting in a URL, in XML or in a file's name.
std::string key_field(std::string_view text) {
  std::string field = "-";  // so that none is empty
  for (const unsigned char c : text)
    field += (c < 0x80 && std::isalnum(c)) || c == '-' || c == '.' ? std::string(1, static_cast<char>(c))
                                                                   : fmt::format("~{:02x}", c);
  return field.size() <= kLongestKeyField ? field : std::string(kUnknownField);
}

std::optional<std::string> parse_key_field(std::string_view field) {
  if (!field.starts_with('-')) return std::nullopt;
  std::string text;
  for (std::size_t i = 1; i < field.size(); ++i) {
    const auto byte =
        field[i] == '~' ? parse_integer<unsigned char>(field.substr(i + 1, 2), 16) : std::nullopt;
    text += byte ? static_cast<char>(*byte) : field[i];
    i += byte ? 2 : 0;
  }
  return text;
}

struct TimedKey {
  double started_at = 0;
  std::string id;
  std::vector<std::string_view> fields;
};

// INDEX/DDDDD/TTTTTTTT_ID_FIELD….json. A later version may add fields.
std::optional<TimedKey> parse_timed_key(std::string_view index, std::string_view key) {
  if (!key.starts_with(index) || !key.ends_with(kEntryEnding)) return std::nullopt;
  const auto parts = split(key.substr(index.size(), key.size() - index.size() - kEntryEnding.size()), '_');
  if (parts.size() < 2 || parts[0].size() != 14 || parts[0][5] != '/' || !is_storable_id(parts[1]))
    return std::nullopt;
  const auto folder = parse_integer<std::uint32_t>(parts[0].substr(0, 5));
  const auto rest = parse_integer<std::uint32_t>(parts[0].substr(6));
  if (!folder || !rest) return std::nullopt;
  const std::int64_t milliseconds = kLastMillisecond - *folder * kMillisecondsInFolder - *rest;
  return TimedKey{
      static_cast<double>(milliseconds) / 1000, std::string(parts[1]), {parts.begin() + 2, parts.end()}};
}

std::string short_digest(std::string_view text) { return sha256_of(text).substr(0, 10); }

}  // namespace

bool is_storable_id(std::string_view id) {
  return !id.empty() && id.size() <= kLongestId &&
         id.find_first_not_of("0123456789abcdefghijklmnopqrstuvwxyz-") == std::string_view::npos;
}

std::string id_from_parts(std::string_view joined_ids) {
  return short_digest("parts\n" + std::string(joined_ids));
}

std::string document_prefix(std::string_view folder, std::string_view id_start) {
  return id_start.size() < 2 ? fmt::format("{}{}", folder, id_start)
                             : fmt::format("{}{}/{}", folder, id_start.substr(0, 2), id_start);
}

std::string document_key(std::string_view folder, std::string_view id) {
  return document_prefix(folder, id).append(kDocumentEnding);
}

std::string id_in_document_key(std::string_view key) {
  if (!key.ends_with(kDocumentEnding)) return {};
  const std::string_view id = base_name(key.substr(0, key.size() - kDocumentEnding.size()));
  return is_storable_id(id) ? std::string(id) : "";
}

std::string sql_timestamp(double unix_seconds) {
  const std::int64_t milliseconds = milliseconds_of(unix_seconds);
  return fmt::format("{:%F %T}.{:03}", fmt::gmtime(static_cast<std::time_t>(milliseconds / 1000)),
                     milliseconds % 1000);
}

std::string table_key(std::string_view table, double started_at, std::string_view id) {
  return fmt::format("v1/tables/{}/day={}/{}{}", table, sql_timestamp(started_at).substr(0, 10), id,
                     kDocumentEnding);
}

std::string index_position(std::string_view index, double unix_seconds) {
  const std::int64_t left = kLastMillisecond - milliseconds_of(unix_seconds);
  return fmt::format("{}{:05}/{:08}", index, left / kMillisecondsInFolder, left % kMillisecondsInFolder);
}

// The next agent may finish a partial run, with another verdict. That must replace the entry.
std::string run_index_key(const Run& run) {
  return fmt::format("{}_{}_{}_{}_{}{}", index_position(kRunIndex, run.started_at), run.id,
                     run.partial ? kUnknownField : std::string_view(name_of(run.verdict)).substr(0, 2),
                     key_field(run.job.repository), key_field(run.job.branch), kEntryEnding);
}

std::string incident_index_key(const Incident& incident) {
  return fmt::format("{}_{}{}", index_position(kIncidentIndex, incident.started_at), incident.id,
                     kEntryEnding);
}

std::optional<IndexEntry> parse_index_key(std::string_view index, const std::string& key) {
  const std::optional<TimedKey> timed = parse_timed_key(index, key);
  if (!timed) return std::nullopt;
  IndexEntry entry{key, timed->id, timed->started_at};
  if (timed->fields.size() < 3) return entry;
  for (const std::string_view name : names(Verdict{})) {
    if (name.substr(0, 2) == timed->fields[0]) entry.verdict = from_name<Verdict>(name);
  }
  entry.repository = parse_key_field(timed->fields[1]);
  entry.branch = parse_key_field(timed->fields[2]);
  return entry;
}

std::string baseline_index(std::string_view scope, bool of_merged_runs) {
  return fmt::format("v1/baselines/{}/{}/", sha256_of(scope).substr(0, 32),
                     of_merged_runs ? "merged" : "runs");
}

BaselineCandidate baseline_candidate(const Run& run) {
  return {.id = run.id,
          .started_at = run.started_at,
          .is_merged = !run.shards.empty(),
          .commit = short_digest(run.job.commit),
          .command = short_digest(run.command + "\n" + run.job.shard),
          .job_id = short_digest(run.job.id)};
}

std::string baseline_key(const Run& run) {
  const BaselineCandidate candidate = baseline_candidate(run);
  const std::string index = baseline_index(baseline_scope(run.job, run.job.branch), candidate.is_merged);
  return fmt::format("{}_{}_{}_{}_{}{}", index_position(index, run.started_at), run.id, candidate.commit,
                     candidate.command, candidate.job_id, kEntryEnding);
}

std::optional<BaselineCandidate> parse_baseline_key(std::string_view index, std::string_view key) {
  const std::optional<TimedKey> timed = parse_timed_key(index, key);
  if (!timed || timed->fields.size() < 3) return std::nullopt;
  return BaselineCandidate{.id = timed->id,
                           .started_at = timed->started_at,
                           .is_merged = index.ends_with("/merged/"),
                           .commit = std::string(timed->fields[0]),
                           .command = std::string(timed->fields[1]),
                           .job_id = std::string(timed->fields[2])};
}

}  // namespace leakwatch
