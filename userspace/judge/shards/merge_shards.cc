#include "judge/shards/merge_shards.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "judge/compare/merge.h"
#include "judge/findings/judge.h"
#include "judge/findings/patterns.h"
#include "judge/shards/pooled_findings.h"
#include "model/paths.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kValuesNamed = 4;

std::vector<Shard> shards_in(const Report& report) {
  const Run& run = report.run;
  if (!run.shards.empty()) return run.shards;
  return {{.id = run.id,
           .verdict = run.verdict,
           .host = run.host,
           .command = run.command,
           .job = run.job,
           .started_at = run.started_at,
           .seconds = run.seconds,
           .peak_bytes = run.peak_bytes,
           .exit_status = run.exit_status,
           .test_count = std::ssize(report.tests)}};
}

// Where the CI system numbers the shards, a retry is known by its number.
std::string identity_of(const Shard& shard) {
  if (shard.job.shard.empty()) return shard.id;
  return fmt::format("{}\n{}\n{}\n{}", shard.job.name, shard.job.shard, shard.job.commit, shard.command);
}

Result<std::vector<Report>> each_shard_once(std::vector<Report> reports) {
  std::ranges::stable_sort(reports, std::greater(), [](const Report& report) {
    return std::tuple(report.run.shards.size(), report.run.started_at, !report.run.live);
  });
  std::set<std::string> seen;
  std::vector<Report> distinct;
  for (Report& report : reports) {
    const std::vector<Shard> shards = shards_in(report);
    const auto known =
        std::ranges::count_if(shards, [&](const Shard& shard) { return seen.contains(identity_of(shard)); });
    if (known == std::ssize(shards)) continue;
    if (known > 0) {
      return fail(fmt::format("the merged run {} has some of the shards of another, but not all",
                              printable(report.run.id)),
                  "merge the shards' own reports");
    }
    for (const Shard& shard : shards) seen.insert(identity_of(shard));
    distinct.push_back(std::move(report));
  }
  std::ranges::sort(distinct, {},
                    [](const Report& report) { return std::tie(report.run.started_at, report.run.id); });
  return distinct;
}

void replace_first(std::string& text, std::string_view from, std::string_view to) {
  if (const auto at = text.find(from); at != std::string::npos) text.replace(at, from.size(), to);
}

// Each host may have its checkout elsewhere, and a report has one place that its paths are read against.
void move_to_checkout_of(const Run& first, Report& report) {
  const bool knows_both = !first.job.workspace.empty() && !report.run.job.workspace.empty();
  const std::string& directory = knows_both ? first.job.workspace : first.directory;
  const std::string& own = knows_both ? report.run.job.workspace : report.run.directory;
  if (own == directory || own.size() < 2 || directory.size() < 2) return;
  const auto move_frame = [&](Frame& frame) {
    if (is_within(frame.file, own)) frame.file.replace(0, own.size(), directory);
  };
  const std::string from = " " + path_pattern_of(own + "/");
  const std::string to = " " + path_pattern_of(directory + "/");
  for (Finding& finding : report.findings) {
    replace_first(finding.subject, from, to);
    for (Stack& stack : finding.stacks) std::ranges::for_each(stack.frames, move_frame);
    for (Cause& cause : finding.causes) {
      replace_first(cause.pattern, from, to);
      move_frame(cause.origin);
      move_frame(cause.caller);
    }
  }
}

// Gives each report the start that puts it right after the one before.
std::vector<Shard> lay_end_to_end(std::vector<Report>& reports) {
  std::vector<Shard> shards;
  double seconds = 0;
  std::int64_t tests = 0;
  for (Report& report : reports) {
    for (Shard& shard : shards_in(report)) {
      shard.start_seconds += seconds;
      shard.first_test += tests;
      shards.push_back(std::move(shard));
    }
    report.run.started_at = seconds;
    seconds +=
        std::max({0.0, report.run.seconds, report.timeline.empty() ? 0 : report.timeline.back().seconds});
    tests += std::ssize(report.tests);
  }
  return shards;
}

template <typename Field>
std::set<std::string> values_of(const std::vector<Shard>& shards, Field field) {
  std::set<std::string> values;
  for (const Shard& shard : shards) values.insert(std::invoke(field, shard));
  return values;
}

std::string some_of(const std::set<std::string>& values, std::string_view separator) {
  const auto end =
      std::next(values.begin(), static_cast<std::ptrdiff_t>(std::min(values.size(), kValuesNamed)));
  const std::string named = fmt::to_string(fmt::join(values.begin(), end, separator));
  return end == values.end() ? named
                             : fmt::format("{}{}and {} more", named, separator, values.size() - kValuesNamed);
}

// What the shards disagree on is unknown, so a mix of branches is no branch's baseline.
Job job_of_shards(const std::vector<Shard>& shards) {
  Job job{.workspace = shards.front().job.workspace};
  for (const auto field : {&Job::system, &Job::id, &Job::url, &Job::repository, &Job::branch, &Job::commit}) {
    const auto values = values_of(shards, [&](const Shard& shard) { return shard.job.*field; });
    if (values.size() == 1) job.*field = *values.begin();
  }
  job.name = some_of(values_of(shards, [](const Shard& shard) { return common_job_name(shard.job); }), " + ");
  const auto with = [&](bool value) {
    return std::ranges::count_if(shards, [&](const Shard& shard) { return shard.job.pull_request == value; });
  };
  if (with(true) > 0 || with(false) == std::ssize(shards)) job.pull_request = with(true) > 0;
  return job;
}

constexpr std::string_view kMissingShards = "expected shards";

void note_gaps_in_shards(Run& run, std::int64_t expected) {
  const auto add_once = [](std::vector<std::string>& sentences, std::string sentence) {
    if (std::ranges::count(sentences, sentence) == 0) sentences.push_back(std::move(sentence));
  };
  for (const Shard& shard : run.shards) {
    if (shard.test_count > 0) continue;
    const bool failed = shard.exit_status.value_or(0) != 0;
    if (failed) add_once(run.gaps, fmt::format("shard {} failed before any test was seen", shard.id));
    if (!failed) add_once(run.unchecked, fmt::format("No test was seen in shard {}.", shard.id));
    run.partial = run.partial || failed;
  }
  if (run.live) add_once(run.gaps, "a shard had not ended");
  run.partial = run.partial || std::exchange(run.live, false);
  run.missing_shards = std::max<std::int64_t>(0, expected - std::ssize(run.shards));
  if (run.missing_shards == 0) return;
  run.partial = true;
  run.gaps.insert(run.gaps.begin(), fmt::format("{} of the {} {} {} missing", run.missing_shards, expected,
                                                kMissingShards, run.missing_shards == 1 ? "is" : "are"));
}

// The shards that an earlier merge lacked may have come now. Returns how many it expected.
std::int64_t forget_missing_shards(Run& run) {
  if (run.missing_shards <= 0) return 0;
  std::erase_if(run.gaps, [](const std::string& gap) { return contains(gap, kMissingShards); });
  run.partial = !run.gaps.empty();
  return std::ssize(run.shards) + run.missing_shards;
}

}  // namespace

std::string common_job_name(const Job& job) {
  std::string name = job.name;
  // GitLab's shards are "test 1/4", and Azure's "test 1".
  for (const std::string& number : {job.shard, job.shard.substr(0, job.shard.find('/'))}) {
    if (!number.empty() && name.ends_with(" " + number))
      return name.substr(0, name.size() - number.size() - 1);
  }
  // Jenkins has a job for each branch: "shop/main", "shop/feature%2Fcart", "shop/PR-12".
  const auto slash = name.rfind('/');
  if (job.system != "jenkins" || slash == std::string::npos) return name;
  std::string last = name.substr(slash + 1);
  while (contains(last, "%2F")) replace_first(last, "%2F", "/");
  return last == job.branch || last.starts_with("PR-") || last.starts_with("MR-") ? name.substr(0, slash)
                                                                                  : name;
}

Result<Report> merge_shards(std::vector<Report> reports, std::int64_t expected) {
  return each_shard_once(std::move(reports)).map([&](std::vector<Report> parts) {
    std::vector<std::vector<Finding>> findings;
    for (Report& part : parts) {
      expected = std::max(expected, forget_missing_shards(part.run));
      move_to_checkout_of(parts.front().run, part);
      findings.push_back(std::exchange(part.findings, {}));
    }
    std::vector<Shard> shards = lay_end_to_end(parts);

    Report whole = merge_reports(std::move(parts));
    Run& run = whole.run;
    run.id = fmt::to_string(fmt::join(values_of(shards, &Shard::id), "+"));
    run.started_at = std::ranges::min_element(shards, {}, &Shard::started_at)->started_at;
    run.command = some_of(values_of(shards, &Shard::command), "; ");
    run.host = some_of(values_of(shards, &Shard::host), ", ");
    run.boot_id.clear();
    run.job = job_of_shards(shards);
    run.shards = std::move(shards);
    note_gaps_in_shards(run, expected);
    std::ranges::stable_sort(whole.files, std::greater(), &LeftFile::bytes);
    std::ranges::stable_sort(whole.shared_memory, std::greater(), &SharedMemory::bytes);

    whole.findings = pool_findings(std::move(findings), whole);
    settle_findings(whole);
    return whole;
  });
}

}  // namespace leakwatch
