#include "host/left_files.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "host/processes.h"
#include "model/paths.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr Nanos kLongestWalkForUser = 60s;
constexpr double kCoarseClockSeconds = 0.02;  // files are stamped by the last timer tick
constexpr std::size_t kMaxHandlesOfUser = 1 << 20;

std::uint64_t mixed_into(std::uint64_t hash, std::uint64_t word) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  hash = (hash ^ word) * kGoldenRatio;
  return hash ^ hash >> 32;
}

// Listing a folder, as a walk does, is no use of it.
std::uint64_t stamp_of(const FileStatus& status) {
  const std::uint64_t read_ns = status.type == FileStatus::Type::regular ? status.read_ns : 0;
  return mixed_into(mixed_into(mixed_into(0, status.inode), status.changed_ns), read_ns);
}

// Beside "test_x0", pytest keeps a link called "test_xcurrent".
bool is_pytest_folder(const TreeEntry& entry) {
  if (entry.status.type != FileStatus::Type::folder) return false;
  // The test's own name may end in digits too.
  for (std::string name(base_name(entry.path)); !name.empty() && is_digit(name.back());) {
    name.pop_back();
    const auto link = status_in(entry.folder, name + "current");
    if (link && link->type == FileStatus::Type::link) return true;
  }
  return false;
}

}  // namespace

TreeInspection inspect_tree(int folder, const std::string& path, std::span<const std::uint64_t> made_inodes,
                            double run_started_at, const TreeWalker& walker) {
  TreeInspection inspection;
  std::uint64_t stamps = 0;  // a sum, since a folder has no order
  const bool is_whole = walker.walk(folder, path, [&](const TreeEntry& entry) {
    const FileStatus& status = entry.status;
    stamps += stamp_of(status);
    inspection.is_kept_by_pytest |= is_pytest_folder(entry);
    inspection.has_foreign_files |=
        status.is_mount_point || status.born_at.value_or(0) < run_started_at - kCoarseClockSeconds ||
        (status.type == FileStatus::Type::regular && !std::ranges::binary_search(made_inodes, status.inode));
    return !inspection.is_kept_by_pytest && !status.is_mount_point;
  });
  if (is_whole) inspection.fingerprint = fmt::format("{:016x}", stamps);
  return inspection;
}

LeftFileState state_of_left_file(int root, const LeftFile& file) {
  const Fd folder = open_folder_below(root, folder_of(file.path));
  if (!folder || !status_in(folder.get(), base_name(file.path))) return LeftFileState::gone;
  const std::string now =
      inspect_tree(folder.get(), file.path, {}, 0, TreeWalker(kLongestWalkForUser)).fingerprint;
  return !now.empty() && now == file.fingerprint ? LeftFileState::untouched : LeftFileState::used;
}

std::set<std::string> paths_in_use() {
  std::set<std::string> paths;
  for (const int pid : list_pids()) {
    std::error_code unreadable;
    paths.insert(std::filesystem::read_symlink(fmt::format("/proc/{}/cwd", pid), unreadable));
    for (Handle& handle : read_open_handles(pid, kMaxHandlesOfUser)) paths.insert(std::move(handle.target));
    std::ifstream maps(fmt::format("/proc/{}/maps", pid));
    for (std::string line; std::getline(maps, line);) {
      if (const auto slash = line.find('/'); slash != std::string::npos) paths.insert(line.substr(slash));
    }
  }
  return paths;
}

bool remove_left_file(int root, const LeftFile& file, double unchanged_since) {
  const Fd folder = open_folder_below(root, folder_of(file.path));
  if (!folder) return errno == ENOENT;
  // A folder goes only if it is empty. Its own time has just been changed by what was taken from it.
  const auto remove = [&](const TreeEntry& entry) {
    const bool is_folder = entry.status.type == FileStatus::Type::folder;
    const double changed_at = to_seconds(Nanos(entry.status.changed_ns));
    if (is_folder || changed_at < unchanged_since)
      unlinkat(entry.folder, std::string(base_name(entry.path)).c_str(), is_folder ? AT_REMOVEDIR : 0);
  };
  TreeWalker(kLongestWalkForUser)
      .walk(
          folder.get(), file.path, [](const TreeEntry&) { return true; }, remove);
  return !status_in(folder.get(), base_name(file.path));
}

}  // namespace leakwatch
