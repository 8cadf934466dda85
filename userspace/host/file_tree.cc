#include "host/file_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <memory>

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr Bytes kBytesOfStatBlock = 512;
constexpr std::ptrdiff_t kDeepestPathWalked = 128;

Fd open_folder_resolving(int start, std::string_view path, std::uint64_t resolve) {
  open_how how{.flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC, .resolve = resolve | RESOLVE_NO_SYMLINKS};
  return Fd(static_cast<int>(syscall(SYS_openat2, start, std::string(path).c_str(), &how, sizeof how)));
}

std::uint64_t nanoseconds_of(const statx_timestamp& time) {
  return static_cast<std::uint64_t>(time.tv_sec) * std::nano::den + time.tv_nsec;
}

FileStatus::Type type_of_mode(unsigned mode) {
  if (S_ISREG(mode)) return FileStatus::Type::regular;
  if (S_ISDIR(mode)) return FileStatus::Type::folder;
  return S_ISLNK(mode) ? FileStatus::Type::link : FileStatus::Type::other;
}

}  // namespace

Fd open_folder_below(int root, std::string_view folder) {
  return open_folder_resolving(root, folder, RESOLVE_IN_ROOT);
}

std::optional<FileStatus> status_in(int folder, std::string_view name) {
  constexpr int kFlags = AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC;
  struct statx read {};
  if (statx(folder, std::string(name).c_str(), kFlags, STATX_BASIC_STATS | STATX_BTIME, &read) != 0)
    return std::nullopt;
  FileStatus status{
      .type = type_of_mode(read.stx_mode),
      .is_mount_point = (read.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0,
      .device = read.stx_dev_major << 20 | read.stx_dev_minor,
      .inode = read.stx_ino,
      .bytes = static_cast<Bytes>(std::min<std::uint64_t>(read.stx_blocks, 1ULL << 34)) * kBytesOfStatBlock,
      .changed_ns = nanoseconds_of(read.stx_ctime),
      .read_ns = nanoseconds_of(read.stx_atime)};
  if ((read.stx_mask & STATX_BTIME) != 0) status.born_at = to_seconds(Nanos(nanoseconds_of(read.stx_btime)));
  return status;
}

void for_each_name(int folder, const std::function<bool(const char*)>& visit) {
  Fd own = open_folder_resolving(folder, ".", 0);
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(fdopendir(own.get()), closedir);
  if (!listing) return;
  own.release();
  while (const dirent* entry = readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != ".." && !visit(entry->d_name)) return;
  }
}

bool TreeWalker::walk(int folder, const std::string& path, const Enter& enter, const Leave& leave) const {
  if (is_out_of_time() || std::ranges::count(path, '/') > kDeepestPathWalked) return false;
  const std::string_view name = base_name(path);
  const auto status = status_in(folder, name);
  if (!status) return errno == ENOENT;
  const TreeEntry entry{folder, path, *status};
  bool is_whole = true;
  if (enter(entry) && status->type == FileStatus::Type::folder) {
    const Fd inner = open_folder_resolving(folder, name, RESOLVE_NO_XDEV);
    if (!inner) return false;
    for_each_name(inner.get(), [&](const char* child) {
      is_whole = walk(inner.get(), path + "/" + child, enter, leave) && is_whole;
      return is_whole || !is_out_of_time();
    });
  }
  if (leave) leave(entry);
  return is_whole;
}

}  // namespace leakwatch
