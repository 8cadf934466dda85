#include "judge/compare/known_causes.h"

#include <algorithm>

#include "judge/findings/causes.h"
#include "judge/findings/judge.h"
#include "model/text.h"

namespace leakwatch {
namespace {

bool is_memory_kind(FindingKind kind) { return kind == FindingKind::memory || kind == FindingKind::slope; }

// "file /tmp/*/a.db" has "file" and "/tmp/*/a.db". "file of test_a" stands for any file.
std::pair<std::string_view, std::string_view> type_and_path(std::string_view pattern) {
  const auto end = std::min(pattern.find(" /"), pattern.find(" of "));
  if (end == std::string_view::npos) return {pattern, {}};
  return {pattern.substr(0, end), pattern[end + 1] == '/' ? pattern.substr(end + 1) : "*"};
}

// How much of a pattern is folded depends on how often it recurs, and a checkout may be anywhere.
bool patterns_agree(std::string_view a, std::string_view b) {
  const auto [type_a, path_a] = type_and_path(a);
  const auto [type_b, path_b] = type_and_path(b);
  if (path_a == "*") return type_b.starts_with(type_a);
  if (path_b == "*") return type_a.starts_with(type_b);
  if (path_a.empty() || path_b.empty()) return a == b;
  const auto folder = [](std::string_view path) { return path.substr(0, path.rfind('/')); };
  return folder(path_a) == folder(path_b) || glob_match(base_name(path_a), base_name(path_b)) ||
         glob_match(base_name(path_b), base_name(path_a));
}

// Version 0.1 named the rest of the patterns that it merged only in `what`.
bool has_merged_patterns(const Finding& finding) {
  return finding.causes.empty() && contains(finding.what, ", ");
}

}  // namespace

KnownCauses::Key KnownCauses::key_of(FindingKind kind, const Cause& cause) {
  return {is_memory_kind(kind) ? FindingKind::memory : kind, cause.origin.function,
          std::string(base_name(cause.origin.file))};
}

KnownCauses::KnownCauses(const Report& report) : report_(report) {
  for (const Finding& finding : report.findings) {
    std::vector<Cause> causes = causes_of(finding, report.run.directory);
    std::int64_t unexplained = finding.count.value_or(0);
    for (const Cause& cause : causes) unexplained -= cause.count;
    if (unexplained > 0 && finding.causes.empty())
      causes.push_back({.pattern = finding.subject, .count = unexplained});
    for (const Cause& cause : causes) entries_[key_of(finding.kind, cause)].push_back({&finding, cause});
  }
}

std::vector<const KnownCauses::Entry*> KnownCauses::like(FindingKind kind, const Cause& cause) const {
  std::vector<const Entry*> found;
  const auto candidates = entries_.find(key_of(kind, cause));
  if (!has_origin(cause) || candidates == entries_.end()) return found;
  for (const Entry& entry : candidates->second) {
    // Memory's pattern is only the name of its tests.
    if (is_memory_kind(kind) || has_merged_patterns(*entry.finding) ||
        patterns_agree(entry.cause.pattern, cause.pattern))
      found.push_back(&entry);
  }
  return found;
}

std::vector<const KnownCauses::Entry*> KnownCauses::perhaps_like(FindingKind kind, const Cause& cause) const {
  const std::string_view name = base_name(cause.pattern);
  const auto agrees = [&](const Entry& entry) {
    // Version 0.1 knew most threads only by their program's name.
    if (kind == FindingKind::threads && is_from_first_release()) return true;
    if (entry.cause.pattern == cause.pattern) return true;
    if (name.starts_with('*')) return false;
    return base_name(entry.cause.pattern) == name ||
           (has_merged_patterns(*entry.finding) && contains(entry.finding->what, name));
  };
  std::vector<const Entry*> found;
  for (auto at = entries_.lower_bound({kind, "", ""}); at != entries_.end() && std::get<0>(at->first) == kind;
       ++at) {
    if (has_origin(cause) && has_origin(at->second.front().cause)) break;  // those without one sort first
    for (const Entry& entry : at->second) {
      if (agrees(entry)) found.push_back(&entry);
    }
  }
  return found;
}

bool KnownCauses::looked_for(const Finding& finding) const {
  const bool lists_every_note =
      std::ranges::count(report_.findings, Severity::note, &Finding::severity) < kMaxNotes;
  if (finding.severity == Severity::note && !lists_every_note) return false;
  // A full disk is among the limits only where files are followed.
  const bool is_full_disk = finding.subject.starts_with(kFullDiskSubject);
  const FindingKind kind = is_full_disk ? FindingKind::files : finding.kind;
  if (!is_from_first_release()) return std::ranges::count(report_.run.checked_kinds, name_of(kind)) > 0;
  if (kind == FindingKind::files || kind == FindingKind::ports || kind == FindingKind::containers)
    return false;
  if (finding.kind == FindingKind::tasks || finding.fate == Fate::dropped || finding.fate == Fate::ended_late)
    return false;
  if (is_memory_kind(finding.kind)) return finding.bytes >= Thresholds{}.memory_bytes;
  return !is_counted(finding.kind) || !finding.tests.empty();
}

}  // namespace leakwatch
