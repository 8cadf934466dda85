#include "host/disks.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>

#include "host/file_tree.h"
#include "model/paths.h"
#include "model/text.h"

namespace leakwatch {
namespace {

// Some file systems claim to have no end.
std::int64_t bounded_product(std::uint64_t count, std::int64_t unit) {
  constexpr std::int64_t kMost = std::int64_t{1} << 46;
  return unit > 0 ? static_cast<std::int64_t>(std::min<std::uint64_t>(count, kMost / unit)) * unit : 0;
}

}  // namespace

std::optional<DiskReading> read_disk_of(int root, std::string_view path) {
  do {
    path = folder_of(path);
    const Fd folder = open_folder_below(root, path);
    const auto status = folder ? status_in(folder.get(), "") : std::nullopt;
    if (!status || (!status->is_mount_point && path != "/")) continue;
    struct statfs disk {};
    if (fstatfs(folder.get(), &disk) != 0) break;
    return DiskReading{{.mount = repair_utf8(path),
                        .is_tmpfs = disk.f_type == TMPFS_MAGIC,
                        .total_bytes = bounded_product(disk.f_blocks, disk.f_frsize),
                        .free_bytes = bounded_product(disk.f_bavail, disk.f_frsize),
                        .total_inodes = bounded_product(disk.f_files, 1),
                        .free_inodes = bounded_product(disk.f_ffree, 1)},
                       status->device};
  } while (path != "/");
  return std::nullopt;
}

bool is_in_tmpfs(int fd) {
  struct statfs disk {};
  return fstatfs(fd, &disk) == 0 && disk.f_type == TMPFS_MAGIC;
}

}  // namespace leakwatch
