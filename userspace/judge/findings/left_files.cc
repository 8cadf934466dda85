#include "judge/findings/left_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "judge/findings/rules.h"
#include "judge/findings/temporary_files.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxLeftFilesListed = 5000;

using FileGroup = std::vector<const MeasuredFile*>;

Finding left_files_finding(const std::string& pattern, const FileGroup& group, const TestOutcomes& tests,
                           const Thresholds& thresholds) {
  const LeftFile& first = group.front()->file;
  const std::string_view type = first.is_folder ? "folder" : "file";
  Finding finding{
      .kind = FindingKind::files,
      .what = fmt::format("{} {}", type, group.size() == 1 ? first.path : pattern),
      .subject = fmt::format("{} {}", type, pattern),
      .advice = "Remove it when its test ends. `leakwatch leftovers --remove` takes what is there now."};
  AmountByTests makers;
  std::int64_t count = 0;
  Bytes bytes = 0;
  for (const MeasuredFile* left : group) {
    makers[left->tests] = 1;
    count += left->file.count;
    bytes += left->file.bytes;
  }
  tests.blame(finding, makers);
  finding.count = count;
  if (bytes > 0) finding.bytes = bytes;
  if (first.is_folder && group.size() > 1)
    finding.what = fmt::format("{} {}", count_of(std::ssize(group), type), pattern);
  if (std::ssize(group) >= thresholds.count || bytes >= thresholds.memory_bytes)
    finding.severity = Severity::suspect;
  return finding;
}

}  // namespace

std::vector<Finding> judge_left_files(std::span<const MeasuredFile> left, const TestOutcomes& tests,
                                      const Thresholds& thresholds) {
  FileGroup by_finished_tests;
  std::vector<std::string_view> paths;
  for (const MeasuredFile& each : left) {
    if (std::ranges::none_of(tests.real(each.tests), [&](int test) { return tests[test].finished; }))
      continue;
    by_finished_tests.push_back(&each);
    paths.push_back(each.file.path);
  }
  const std::vector<std::string> patterns = file_patterns(paths);
  std::map<std::tuple<std::string, bool, bool>, FileGroup> groups;
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    const MeasuredFile* each = by_finished_tests[i];
    groups[{patterns[i], each->file.is_folder, each->tests.size() > 1}].push_back(each);
  }

  std::vector<Finding> findings;
  for (const auto& [key, group] : groups) {
    Finding finding = left_files_finding(std::get<0>(key), group, tests, thresholds);
    // That much is memory, and has a finding of kind `tmpfs`.
    if (group.front()->is_in_tmpfs &&
        finding.bytes >= thresholds.step_bytes * std::min<Bytes>(std::ssize(group), thresholds.count))
      continue;
    findings.push_back(std::move(finding));
  }
  return findings;
}

std::vector<LeftFile> list_left_files(std::span<const MeasuredFile> left, const TestOutcomes& tests) {
  std::vector<LeftFile> files;
  for (const MeasuredFile& each : left) {
    const std::vector<int> makers = tests.real(each.tests);
    if (makers.empty()) continue;
    files.push_back(each.file);
    if (makers.size() == 1) files.back().test = tests[makers.front()].name;
  }
  std::ranges::stable_sort(files, std::greater(), &LeftFile::bytes);
  files.resize(std::min(files.size(), kMaxLeftFilesListed));
  return files;
}

}  // namespace leakwatch
