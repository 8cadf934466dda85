#include "judge/findings/full_disks.h"

#include <fmt/format.h>

#include <algorithm>

#include "judge/findings/patterns.h"
#include "judge/findings/temporary_files.h"
#include "judge/pressure/disks.h"
#include "model/paths.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr double kFullDisk = 0.9;
constexpr std::int64_t kDiskPerMainFiller = 4;  // a quarter of a disk is what filled it
constexpr std::int64_t kDiskPerLeastFiller = 100;
constexpr std::int64_t kOwnPerLeastFiller =
    4;  // a victim that wrote this much more filled the disk by itself

// Shares that have the same kind of owner.
struct SharePile {
  std::vector<const DiskShare*> shares;
  std::int64_t count = 0;
  Bytes bytes = 0;

  void add(const DiskShare& share) {
    shares.push_back(&share);
    count += std::max<std::int64_t>(share.count, 0);
    bytes += std::max<Bytes>(share.bytes, 0);
  }
};

class FullDiskJudge {
 public:
  FullDiskJudge(const TestOutcomes& tests, const Thresholds& thresholds)
      : tests_(tests), thresholds_(thresholds) {}

  // The disk is judged as it was when it first harmed a test.
  void take(const DiskFilled& reading) {
    if (!reading.shares.empty() && (!shares_ || harm_ == Harm::none)) shares_ = &reading.shares;
    for (const DiskRefusal& refusal : reading.refusals) {
      const Harm harm = tests_.harm_to(refusal.tests);
      // Elsewhere than in tmpfs, a fault may have failed for an error of the device.
      const bool is_fault = refusal.use == SpaceUse::fault;
      if (harm == Harm::none ||
          (is_fault && !reading.disk.is_tmpfs && disk_fullness(reading.disk) < kFullDisk))
        continue;
      if (harm_ == Harm::none) std::tie(disk_, first_) = std::tie(reading.disk, refusal);
      harm_ = std::max(harm_, harm);
      tests_.add_victims(result_.limit, refusal.tests);
      refused_.insert(refusal.tests.begin(), refusal.tests.end());
      last_refused_ = refusal.tests;
      if (is_fault) result_.faulted_pids.insert(refusal.pid);
      result_.only_faulted &= is_fault;
    }
  }

  std::optional<FullDisk> judge() {
    if (harm_ == Harm::none) return std::nullopt;
    by_inodes_ =
        first_.use == SpaceUse::create && is_short_of_inodes(disk_) && disk_fullness(disk_) >= kFullDisk;
    if (shares_) sort_shares();
    result_.mount = disk_.mount;
    result_.was_full = was_full();
    if (is_filler(of_tests_)) result_.fillers.push_back(tests_finding());
    if (is_filler(of_earlier_runs_)) result_.fillers.push_back(earlier_runs_finding());
    complete_limit();
    return std::move(result_);
  }

 private:
  template <typename Holder>
  std::int64_t amount_in(const Holder& holder) const {
    return by_inodes_ ? holder.count : holder.bytes;
  }
  std::int64_t capacity() const { return by_inodes_ ? disk_.total_inodes : disk_.total_bytes; }
  std::string as_amount(std::int64_t amount) const {
    return by_inodes_ ? count_of(amount, "file") : format_size(amount);
  }
  const char* refused_with() const { return first_.use == SpaceUse::fault ? "SIGBUS" : "ENOSPC"; }

  // A test that fills the disk is often the first to be refused. It is a culprit too, if others came after
  // it.
  bool is_victims_own(const DiskShare& share) const {
    if (std::ranges::none_of(share.tests, [&](int test) { return refused_.contains(test); })) return false;
    return share.tests == last_refused_ || amount_in(share) * kDiskPerMainFiller < capacity();
  }

  void sort_shares() {
    for (const DiskShare& share : *shares_) {
      SharePile& pile = !share.earlier_run.empty()         ? of_earlier_runs_
                        : tests_.real(share.tests).empty() ? outside_tests_
                        : is_victims_own(share)            ? of_victims_
                                                           : of_tests_;
      pile.add(share);
    }
  }

  bool is_filler(const SharePile& pile) const {
    const std::int64_t amount = amount_in(pile);
    const bool is_much =
        amount * kDiskPerLeastFiller >= capacity() || (!by_inodes_ && amount >= thresholds_.memory_bytes);
    return amount > 0 && is_much && amount * kOwnPerLeastFiller >= amount_in(of_victims_);
  }

  bool is_main_filler(const SharePile& pile) const {
    return amount_in(pile) * kDiskPerMainFiller >= capacity();
  }

  std::string was_full() const {
    if (disk_.mount.empty()) return fmt::format("the disk of {} was full", first_.path);
    if (by_inodes_)
      return fmt::format("{} had used all of its {}", name_of_disk(disk_),
                         count_of(disk_.total_inodes, "inode"));
    return fmt::format("{} ({}) was full", name_of_disk(disk_), format_size(disk_.total_bytes));
  }

  // "file /tmp/*/model.bin", for the pattern that takes the most.
  std::string main_pattern(const SharePile& pile) const {
    std::vector<std::string_view> paths;
    paths.reserve(pile.shares.size());
    for (const DiskShare* share : pile.shares) paths.push_back(share->path);
    const std::vector<std::string> patterns = file_patterns(paths);
    std::map<std::string, std::int64_t> amounts;
    for (std::size_t i = 0; i < patterns.size(); ++i)
      amounts[(pile.shares[i]->is_folder ? "folder " : "file ") + patterns[i]] += amount_in(*pile.shares[i]);
    return std::ranges::max_element(amounts, {}, [](const auto& entry) { return entry.second; })->first;
  }

  Finding filler_finding(const SharePile& pile, std::string_view left_by) const {
    const std::string pattern = main_pattern(pile);
    return {.kind = disk_.is_tmpfs ? FindingKind::tmpfs : FindingKind::files,
            .severity = Severity::suspect,
            .count = pile.count,
            .bytes = pile.bytes,
            .what = fmt::format("{}{} {} {}{} ({})", pattern, left_by,
                                is_main_filler(pile) ? "filled" : "helped to fill",
                                by_inodes_ ? "the inodes of " : "", name_of_disk(disk_), refused_with()),
            .subject = pattern,
            .victims = result_.limit.victims};
  }

  Finding tests_finding() const {
    Finding finding = filler_finding(of_tests_, "");
    AmountByTests amounts;
    for (const DiskShare* share : of_tests_.shares) amounts[share->tests] += amount_in(*share);
    tests_.blame(finding, amounts);
    if (is_main_filler(of_tests_) && harm_ == Harm::certain) finding.severity = Severity::leak;
    if (harm_ == Harm::possible && !finding.victims.empty()) finding.evidence = kUnknownOutcome;
    const bool is_of_pytest = std::ranges::any_of(
        of_tests_.shares, [](const DiskShare* share) { return contains(share->path, "/pytest"); });
    finding.advice = is_of_pytest
                         ? "pytest keeps each tmp_path until a later run. Remove large files when their test "
                           "ends, or set `tmp_path_retention_policy = failed`."
                         : "Remove these files when their test ends. The victims only came after.";
    return finding;
  }

  Finding earlier_runs_finding() const {
    std::set<std::string_view> runs;
    for (const DiskShare* share : of_earlier_runs_.shares) runs.insert(share->earlier_run);
    const DiskShare& largest = **std::ranges::max_element(
        of_earlier_runs_.shares, {}, [&](const DiskShare* share) { return amount_in(*share); });
    Finding finding = filler_finding(
        of_earlier_runs_,
        fmt::format(", left by run {}{}{},", largest.earlier_run,
                    largest.earlier_test.empty() ? "" : " in " + largest.earlier_test,
                    runs.size() > 1 ? " and by " + count_of(std::ssize(runs) - 1, "more run") : ""));
    finding.subject += " of earlier runs";
    finding.advice = "`leakwatch leftovers` lists what earlier runs left, and which tests did.";
    return finding;
  }

  std::string account_of_room() const {
    if (disk_.mount.empty()) return {};
    const std::pair<const SharePile*, const char*> owners[] = {
        {&of_tests_, "other tests"},
        {&of_earlier_runs_, "earlier runs"},
        {&of_victims_, "the tests that it refused"},
        {&outside_tests_, "this run outside its tests"}};
    std::int64_t rest = capacity() - (by_inodes_ ? disk_.free_inodes : disk_.free_bytes);
    std::vector<std::string> parts;
    for (const auto& [pile, owner] : owners) {
      rest -= amount_in(*pile);
      if (amount_in(*pile) * kDiskPerLeastFiller >= capacity() && amount_in(*pile) > 0)
        parts.push_back(fmt::format("{} from {}", as_amount(amount_in(*pile)), owner));
    }
    if (rest * 10 >= capacity() && rest > 0) parts.push_back(as_amount(rest) + " from no test that is known");
    std::string account = parts.empty() ? "" : fmt::format("It held {}.", fmt::join(parts, ", "));
    if (disk_fullness(disk_) < kFullDisk)
      account += fmt::format("{}A moment later, {} was free again.", parts.empty() ? "" : " ",
                             format_size(disk_.free_bytes));
    return account;
  }

  // As with a death, its tests are those that it happened to.
  void complete_limit() {
    Finding& limit = result_.limit;
    limit.kind = FindingKind::limit;
    limit.severity = Severity::suspect;
    limit.tests = limit.victims;
    limit.what = fmt::format("{} on {}: {}", refused_with(), base_name(first_.path), result_.was_full);
    limit.subject = fmt::format("{} at {}", kFullDiskSubject,
                                path_pattern_of(disk_.mount.empty() ? folder_of(first_.path) : disk_.mount));
    limit.evidence = account_of_room();
    if (result_.fillers.empty())
      limit.advice = "No other test holds much of it. Make room there, or write less.";
  }

  const TestOutcomes& tests_;
  const Thresholds& thresholds_;
  FullDisk result_;
  Harm harm_ = Harm::none;
  DiskUsage disk_;
  DiskRefusal first_;
  std::set<int> refused_;
  std::vector<int> last_refused_;
  const std::vector<DiskShare>* shares_ = nullptr;
  bool by_inodes_ = false;
  SharePile of_tests_;
  SharePile of_victims_;
  SharePile of_earlier_runs_;
  SharePile outside_tests_;
};

}  // namespace

std::vector<FullDisk> judge_full_disks(std::span<const DiskFilled> readings, const TestOutcomes& tests,
                                       const Thresholds& thresholds) {
  std::map<std::string, FullDiskJudge> by_mount;
  for (const DiskFilled& reading : readings)
    by_mount.try_emplace(reading.disk.mount, tests, thresholds).first->second.take(reading);
  std::vector<FullDisk> disks;
  for (auto& [mount, judge] : by_mount) {
    if (auto disk = judge.judge()) disks.push_back(std::move(*disk));
  }
  return disks;
}

}  // namespace leakwatch
