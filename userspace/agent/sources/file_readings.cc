#include "agent/sources/file_readings.h"

#include <algorithm>

#include "agent/sources/earlier_runs.h"
#include "host/disks.h"
#include "host/left_files.h"
#include "host/made_files.h"
#include "host/shared_memory.h"
#include "judge/pressure/disks.h"
#include "model/paths.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr Nanos kLongestFileWalk = 3s;
constexpr double kLeastFullnessOfRefuser = 0.9;

struct DiskBelowRoot : DiskReading {
  int root = -1;
};

// A mount may have gone by now, and the path then leads to the one beneath it.
std::optional<DiskBelowRoot> disk_that_refused(const SpaceRefused& refused, const MountRoots& roots) {
  for (const int root : roots.to_search(refused.mount_namespace)) {
    const auto disk = read_disk_of(root, refused.path);
    if (disk && (disk->device == refused.device || disk_fullness(disk->usage) >= kLeastFullnessOfRefuser))
      return DiskBelowRoot{*disk, root};
  }
  return std::nullopt;
}

void add_earlier_shares(std::vector<DiskShare>& shares, const DiskBelowRoot& disk, const Run& run,
                        const std::vector<RunLeftovers>& earlier) {
  std::set<std::string> counted;  // a later run may have made it again, and the latest come first
  for (const RunLeftovers& left : earlier) {
    for (const LeftFile& file : left.files) {
      const Fd folder = open_folder_below(disk.root, folder_of(file.path));
      const auto of_folder = folder ? status_in(folder.get(), "") : std::nullopt;
      if (!of_folder || of_folder->device != disk.device) continue;
      const auto status = status_in(folder.get(), base_name(file.path));
      if (status && status->born_at.value_or(0) < run.started_at && counted.insert(file.path).second)
        shares.push_back(
            {file.path, file.is_folder, file.count, file.bytes, {}, left.run, file.test.value_or("")});
    }
    std::vector<SharedMemory> objects = left.shared_memory;
    std::erase_if(objects, [&](const SharedMemory& object) { return object.device != disk.device; });
    for (const SharedMemory& object : measure_shared_memory(std::move(objects), std::array{disk.root})) {
      if (counted.insert(object.path).second)
        shares.push_back({object.path, false, 1, object.bytes, {}, left.run, object.test.value_or("")});
    }
  }
}

std::vector<FoundFile> take_found_files(RunFiles& files) {
  return files.made ? find_made_files(std::move(*files.made), files.roots) : std::vector<FoundFile>();
}

}  // namespace

std::vector<Event::What> read_full_disks(RunFiles files, const std::vector<PendingRefusal>& refusals,
                                         const std::string& store_directory) {
  std::map<std::uint32_t, std::pair<DiskBelowRoot, DiskFilled>> by_device;
  for (const auto& [refused, pid, tests] : refusals) {
    const DiskBelowRoot disk = disk_that_refused(refused, files.roots).value_or(DiskBelowRoot());
    DiskFilled& filled =
        by_device.try_emplace(disk.device, disk, DiskFilled{disk.usage}).first->second.second;
    filled.refusals.push_back({repair_utf8(refused.path), refused.use, pid, tests});
  }

  const bool measures = files.made.has_value();
  const std::vector<FoundFile> found = take_found_files(files);
  const TreeWalker walker(kLongestFileWalk);
  std::vector<Event::What> readings;
  for (auto& [device, entry] : by_device) {
    auto& [disk, filled] = entry;
    if (disk.root >= 0 && measures) {
      filled.shares = measure_disk_shares(found, device, walker);
      add_earlier_shares(filled.shares, disk, files.run, leftovers_before(files.run, store_directory));
      filled.shares = shares_by_owner(std::move(filled.shares));
    }
    readings.emplace_back(std::move(filled));
  }
  return readings;
}

std::vector<DiskSampled> sample_disks(RunFiles files, const std::vector<FileCreated>& examples) {
  const std::vector<FoundFile> found = take_found_files(files);
  const TreeWalker walker(kLongestFileWalk);
  std::vector<DiskSampled> samples;
  for (const FileCreated& example : examples) {
    if (!files.roots.has(example.mount_namespace)) continue;
    const auto disk = read_disk_of(files.roots.to_search(example.mount_namespace).front(), example.path);
    if (!disk || std::ranges::count(samples, disk->device, &DiskSampled::device) > 0) continue;
    samples.push_back({disk->usage, disk->device});
    if (disk_fullness(disk->usage) >= kDiskWorthMeasuring)
      samples.back().shares = measure_disk_shares(found, disk->device, walker);
  }
  return samples;
}

FilesLeft read_files_left(RunFiles files, const TemporaryPlaces& places, std::vector<std::uint64_t> inodes) {
  const std::string& directory = files.run.directory;
  std::erase_if(*files.made,
                [&](const MadeFile& made) { return !places.is_temporary(made.path(), directory, true); });
  const std::vector<FoundFile> found = take_found_files(files);
  std::ranges::sort(inodes);
  const TreeWalker walker(kLongestFileWalk);
  const ShareMeter meter(found, walker);

  FilesLeft left;
  std::set<std::string_view> left_folders;
  std::set<std::string_view> pytest_folders;  // --basetemp can put them anywhere
  for (const FoundFile& file : found) {
    const std::string& path = file.made.path();
    if (file.made.tests.empty() || is_below_any(path, pytest_folders)) continue;
    if (walker.is_out_of_time()) {
      left.unfollowed += places.is_temporary(path, directory, false);
      continue;
    }
    const Fd folder = open_folder_below(file.root, folder_of(path));
    const TreeInspection tree = inspect_tree(folder.get(), path, inodes, files.run.started_at, walker);
    if (tree.is_kept_by_pytest) pytest_folders.insert(path);
    if (tree.is_kept_by_pytest || !places.is_temporary(path, directory, is_below_any(path, left_folders)))
      continue;
    left_folders.insert(path);
    const ShareMeter::Share share = meter.measure(folder.get(), path);
    left.files.push_back({{.path = repair_utf8(path),
                           .is_folder = file.is_folder,
                           .pid = file.made.pid,
                           .count = std::max<std::int64_t>(share.count, 1),
                           .bytes = share.bytes,
                           .fingerprint = tree.fingerprint,
                           .shared = tree.has_foreign_files || tree.fingerprint.empty()},
                          file.made.tests,
                          is_in_tmpfs(folder.get())});
  }
  return left;
}

}  // namespace leakwatch
