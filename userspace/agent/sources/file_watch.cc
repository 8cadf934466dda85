#include "agent/sources/file_watch.h"

#include <fmt/core.h>

#include "correlate/thread_tests.h"
#include "host/made_files.h"
#include "judge/pressure/disks.h"
#include "kernel/files.h"
#include "model/batches.h"
#include "model/paths.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxFilesInAll = 200'000;
constexpr std::size_t kInodesPerEntry = 50;  // that take as much memory
constexpr std::size_t kMaxNamespacesHeld = 16;
constexpr std::size_t kMaxDisksOfRun = 8;
constexpr std::size_t kMaxRefusalsWaiting = 1000;
constexpr int kMaxRefusalsMeasured = 16;
constexpr Nanos kDiskSampleInterval = 500ms;
constexpr int kRestPerDiskMeasuring = 20;
constexpr Bytes kLargestEnvironment = 8 * kMiB;

// A file is born before its system call returns, and the two times come from different clocks.
constexpr double kLongestCreationSeconds = 5;
constexpr double kClockErrorSeconds = 0.05;

void add_temporary_place(TemporaryPlaces& places, std::string_view variable) {
  if (variable.starts_with(kTemporaryFolderVariable)) places.add(variable.substr(variable.find('/')));
}

// A server that an earlier test started writes for the tests that are running now.
std::vector<TestId> tests_refused(const RunState& run, const LiveProcess& process, int tid) {
  std::vector<TestId> tests = tests_of_thread(run, process, tid);
  const bool is_running = std::ranges::any_of(tests, [&](TestId id) { return run.tests().is_running(id); });
  const TestHost* host = process.host ? process.host : process.guardian;
  return is_running || !host || host->running().empty() ? tests : host->innermost();
}

}  // namespace

FileWatch::WatchedFiles& FileWatch::files_of(const WatchedRun& run) {
  const auto [entry, is_new] = files_.try_emplace(run.key());
  if (is_new) entry->second.roots = host_roots_;
  return entry->second;
}

template <typename Work, typename Then>
bool FileWatch::submit(const WatchedRun& run, Work work, Then then) {
  return executor_.submit({JobLane::files, run.description().uid}, std::move(work),
                          [this, key = run.key(), then = std::move(then)](auto&& result) {
                            if (const WatchedRun* open = runs_.find(key))
                              then(files_of(*open), *open, std::forward<decltype(result)>(result));
                          });
}

void FileWatch::on_event(const Event& event, const WatchedRun* run) {
  if (!run) return;
  if (const auto* executed = std::get_if<Executed>(&event.what)) {
    for (const std::string& variable : executed->program.variables)
      add_temporary_place(files_of(*run).places, variable);
  }
  if (std::holds_alternative<Adopted>(event.what) && event.pid == run->root_pid())
    read_temporary_place(*run, event.pid);

  const auto* created = std::get_if<FileCreated>(&event.what);
  const auto* refused = std::get_if<SpaceRefused>(&event.what);
  const LiveProcess* process = created || refused ? run->state().find_process(event.pid) : nullptr;
  if (!process || process->is_in_repeat()) return;
  created ? on(*run, *process, event, *created) : on(*run, *process, event, *refused);
}

// The probes tell it only of a program that starts in a run.
void FileWatch::read_temporary_place(const WatchedRun& run, int pid) {
  submit(
      run,
      [pid] { return read_file(fmt::format("/proc/{}/environ", pid), kLargestEnvironment).value_or(""); },
      [](WatchedFiles& files, const WatchedRun&, const std::string& environment) {
        for (const std::string_view variable : split(environment, '\0'))
          add_temporary_place(files.places, variable);
      });
}

void FileWatch::on(const WatchedRun& run, const LiveProcess& process, const Event& event,
                   const FileCreated& created) {
  WatchedFiles& files = files_of(run);
  hold_namespace(files, run, created.mount_namespace, event.pid);
  if (created.device != 0 &&
      (files.examples.size() < kMaxDisksOfRun || files.examples.contains(created.device)))
    files.examples[created.device] = created;
  const double made_at = clock_.epoch() + to_seconds(event.time);
  const bool is_renamed = created.by == FileCreated::By::rename;
  // Once the room for all runs is used up, only those with more than an even share stop growing.
  const bool may_grow =
      entries_in_all_ < kMaxFilesInAll || files.table.size() < kMaxFilesInAll / files_.size();
  files.table.add({.created = created,
                   .born_after = is_renamed ? run.description().started_at - kClockErrorSeconds
                                            : made_at - kLongestCreationSeconds,
                   .born_before = made_at + kClockErrorSeconds,
                   .pid = event.pid,
                   .tests = tests_of_thread(run.state(), process, event.tid)},
                  may_grow);
}

void FileWatch::on(const WatchedRun& run, const LiveProcess& process, const Event& event,
                   const SpaceRefused& refused) {
  WatchedFiles& files = files_of(run);
  hold_namespace(files, run, refused.mount_namespace, event.pid);
  if (files.refusals.size() >= kMaxRefusalsWaiting) {
    ++files.refusals_unread;
    return;
  }
  files.refusals.push_back({refused, event.pid, tests_refused(run.state(), process, event.tid)});
  read_refusals(files, run);
}

void FileWatch::on_tick(Nanos now) {
  entries_in_all_ = 0;
  for (auto& [key, files] : files_) {
    const WatchedRun& run = *runs_.find(key);
    entries_in_all_ += files.table.size() + files.table.inodes().size() / kInodesPerEntry;
    read_refusals(files, run);
    release_namespaces(files, run);
    if (!files.examples.empty() && now >= files.sample_at) sample(files, run, now);
    if (!files.is_pruning && files.table.is_worth_pruning()) prune(files, run);
  }
}

void FileWatch::on_run_ending(const WatchedRun& run) {
  if (auto ended = files_.extract(run.key()); ended && !ended.mapped().held.empty())
    executor_.submit({JobLane::files}, [roots = std::move(ended.mapped().roots)] {});
}

// A refusal often ends the run, and a private mount would go with it before it could be read.
void FileWatch::hold_namespace(WatchedFiles& files, const WatchedRun& run, std::uint32_t mount_namespace,
                               int pid) {
  if (files.roots.has(mount_namespace) || files.held.size() >= kMaxNamespacesHeld) return;
  // One that could not be held is not tried again before the next tick.
  if (!files.held.try_emplace(mount_namespace, pid).second || files.roots.hold(mount_namespace, pid)) return;
  for (const auto& [other, process] : run.state().processes()) {
    if (process.program.mount_namespace == mount_namespace && files.roots.hold(mount_namespace, other))
      return;
  }
}

void FileWatch::release_namespaces(WatchedFiles& files, const WatchedRun& run) {
  if (!files.refusals.empty()) return;
  std::erase_if(files.held, [&](const std::pair<const std::uint32_t, int>& held) {
    const auto is_inside = [&](const auto& entry) {
      return entry.first == held.second || entry.second.program.mount_namespace == held.first;
    };
    if (files.roots.has(held.first) && std::ranges::any_of(run.state().processes(), is_inside)) return false;
    if (auto root = files.roots.release(held.first))
      executor_.submit({JobLane::files}, [root = std::move(root)] {});
    return true;
  });
}

void FileWatch::read_refusals(WatchedFiles& files, const WatchedRun& run) {
  if (files.refusals.empty() || files.is_reading_refusals) return;
  const bool measures = files.refusals_measured++ < kMaxRefusalsMeasured;
  files.is_reading_refusals = submit(
      run,
      [copy = RunFiles{run.description(), files.roots,
                       measures ? std::optional(files.table.entries()) : std::nullopt},
       refusals = files.refusals, directory = store_directory_]() mutable {
        return read_full_disks(std::move(copy), refusals, directory);
      },
      [this, count = std::ssize(files.refusals)](WatchedFiles& now, const WatchedRun& open,
                                                 std::vector<Event::What> readings) {
        now.is_reading_refusals = false;
        now.refusals.erase(now.refusals.begin(), now.refusals.begin() + count);
        for (Event::What& reading : readings) runs_.publish(open, std::move(reading));
        read_refusals(now, open);
      });
}

void FileWatch::sample(WatchedFiles& files, const WatchedRun& run, Nanos began) {
  std::vector<FileCreated> examples;
  examples.reserve(files.examples.size());
  for (const auto& [device, example] : files.examples) examples.push_back(example);
  const bool measures = began >= files.measure_at;
  const auto publish = [this, began, measures](WatchedFiles& now, const WatchedRun& open,
                                               std::vector<DiskSampled> samples) {
    const Nanos finished = clock_.now();
    const bool is_tight = std::ranges::any_of(
        samples, [](const DiskSampled& each) { return disk_fullness(each.disk) >= kDiskWorthMeasuring; });
    now.sample_at = began + kDiskSampleInterval;
    // An alert may be due, and has to wait for the names of those who fill the disk.
    if (is_tight && now.measure_at == Nanos::max()) {
      now.measure_at = began;
      return sample(now, open, finished);
    }
    if (measures) now.measure_at = finished + (finished - began) * kRestPerDiskMeasuring;
    if (!is_tight) now.measure_at = Nanos::max();
    for (DiskSampled& each : samples) {
      if (measures) now.shares[each.device] = std::move(each.shares);
      each.shares = now.shares[each.device];
      runs_.publish(open, std::move(each));
    }
  };
  auto read = [copy =
                   RunFiles{{}, files.roots, measures ? std::optional(files.table.entries()) : std::nullopt},
               examples = std::move(examples)]() mutable { return sample_disks(std::move(copy), examples); };
  if (submit(run, std::move(read), publish)) files.sample_at = Nanos::max();
}

void FileWatch::prune(WatchedFiles& files, const WatchedRun& run) {
  const auto asked = std::make_shared<const std::vector<MadeFile>>(files.table.entries());
  files.is_pruning = submit(
      run,
      [asked, roots = files.roots] {
        std::vector<MadeFile> still_there;
        for (FoundFile& found : find_made_files(*asked, roots)) still_there.push_back(std::move(found.made));
        return still_there;
      },
      [asked](WatchedFiles& now, const WatchedRun&, const std::vector<MadeFile>& still_there) {
        now.is_pruning = false;
        now.table.forget_gone(*asked, still_there);
      });
}

LastReader::Reading FileWatch::last_reading(const WatchedRun& run) {
  const auto found = files_.find(run.key());
  if (found == files_.end()) return nullptr;
  const WatchedFiles& files = found->second;
  // A run that goes on may yet remove its files.
  return [copy = RunFiles{run.description(), files.roots, files.table.entries()}, refusals = files.refusals,
          places = files.places, inodes = files.table.inodes(), has_ended = run.has_root_ended(),
          unfollowed = files.table.unfollowed() + files.refusals_unread,
          directory = store_directory_]() mutable {
    std::vector<Event::What> readings =
        refusals.empty() ? std::vector<Event::What>() : read_full_disks(copy, refusals, directory);
    const FilesLeft left =
        has_ended ? read_files_left(std::move(copy), places, std::move(inodes)) : FilesLeft();
    for_each_batch(left.files, [&](std::vector<MeasuredFile> batch) {
      readings.emplace_back(FilesLeft{std::move(batch)});
    });
    if (unfollowed + left.unfollowed > 0)
      readings.emplace_back(FilesLeft{.unfollowed = unfollowed + left.unfollowed});
    return readings;
  };
}

}  // namespace leakwatch
