#include "engine/run/exhaustion.h"

#include <fmt/core.h>

#include "judge/findings/full_disks.h"
#include "judge/findings/left_files.h"
#include "judge/findings/ports.h"
#include "model/paths.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxDiskReadings = 1000;
constexpr std::size_t kMaxSharesOfRun = 40'000;
constexpr std::size_t kMaxFilesLeft = 50'000;

// A process that died of it has a finding already, which is to say why.
void add_full_disk(RunEvidence& evidence, FullDisk disk) {
  Facts& facts = evidence.facts;
  std::size_t died = 0;
  for (const Death& death : facts.deaths) {
    if (!disk.faulted_pids.contains(death.process.pid)) continue;
    ++died;
    facts.full_mounts[death.process.pid] = {
        .what = disk.was_full,
        .advice = "A mapped file gets its room only as it is written. Free that mount, or make it larger.",
        .evidence = disk.limit.evidence};
  }
  std::ranges::move(disk.fillers, std::back_inserter(evidence.live_findings));
  if (!disk.only_faulted || died < disk.faulted_pids.size())
    evidence.live_findings.push_back(std::move(disk.limit));
}

// What filled a disk, or was being written then, is not reported again for being there at the end.
class ReportedFillers {
 public:
  ReportedFillers(const std::vector<FullDisk>& disks, const TestOutcomes& tests) : tests_(tests) {
    for (const FullDisk& disk : disks) {
      culprits_[disk.mount].insert(disk.limit.tests.begin(), disk.limit.tests.end());
      for (const Finding& filler : disk.fillers)
        culprits_[disk.mount].insert(filler.tests.begin(), filler.tests.end());
    }
  }

  bool has(std::string_view path, const std::vector<int>& makers) const {
    return std::ranges::any_of(culprits_, [&](const auto& disk) {
      return is_within(path, disk.first) && std::ranges::any_of(tests_.real(makers), [&](int test) {
               return disk.second.contains(tests_[test].name);
             });
    });
  }

 private:
  const TestOutcomes& tests_;
  std::map<std::string, std::set<std::string>> culprits_;  // by mount
};

void note_unfollowed(Run& run, std::int64_t count) {
  if (const auto dropped = run.losses.extract(kDetailLoss)) count += dropped.mapped();
  if (count > 0) {
    run.unchecked.push_back(
        fmt::format("{} of the run's files and ports came too fast or were too many, and were not followed.",
                    format_count(count)));
  }
}

}  // namespace

void DiskRecord::add(const DiskFilled& reading) {
  if (filled_.size() >= kMaxDiskReadings) {
    ++unfollowed_;
    return;
  }
  filled_.push_back(reading);
  shares_ += reading.shares.size();
  if (shares_ > kMaxSharesOfRun) filled_.back().shares = {};
}

void DiskRecord::add(const FilesLeft& batch) {
  const bool fits = left_.size() + batch.files.size() <= kMaxFilesLeft;
  if (fits) left_.insert(left_.end(), batch.files.begin(), batch.files.end());
  unfollowed_ =
      std::min(unfollowed_ + batch.unfollowed + (fits ? 0 : std::ssize(batch.files)), kLargestFigure);
}

void add_ports_and_disks(RunEvidence& evidence, const PortLedger& ports, const DiskRecord& disks) {
  Facts& facts = evidence.facts;
  note_unfollowed(facts.report.run, ports.unfollowed() + disks.unfollowed());
  const std::vector<PortConflict> conflicts = ports.conflicts();
  if (conflicts.empty() && ports.shortages().empty() && disks.filled().empty() && disks.left().empty())
    return;

  const TestOutcomes tests(facts);
  const Thresholds& thresholds = evidence.settings.thresholds;
  const auto findings = std::back_inserter(evidence.live_findings);
  std::ranges::move(judge_port_conflicts(conflicts, tests), findings);
  if (auto shortage = judge_port_shortages(ports.shortages(), tests))
    evidence.live_findings.push_back(std::move(*shortage));

  std::vector<FullDisk> full = judge_full_disks(disks.filled(), tests, thresholds);
  const ReportedFillers reported(full, tests);
  for (FullDisk& disk : full) add_full_disk(evidence, std::move(disk));
  std::erase_if(facts.leftovers, [&](const Leftover& leftover) {
    return leftover.kind == FindingKind::tmpfs && reported.has(leftover.target, leftover.blame.tests);
  });
  std::vector<MeasuredFile> unreported = disks.left();
  std::erase_if(unreported,
                [&](const MeasuredFile& left) { return reported.has(left.file.path, left.tests); });
  std::ranges::move(judge_left_files(unreported, tests, thresholds), findings);
  facts.report.files = list_left_files(disks.left(), tests);
}

}  // namespace leakwatch
