#include "basic/descriptor_table.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>
#include <climits>

#include "model/text.h"

namespace leakwatch {

Handle describe_link(std::string_view link, unsigned mode, unsigned links) {
  constexpr std::string_view kAnonymous = "anon_inode:", kDeleted = " (deleted)", kMemfd = "/memfd:";
  if (link.starts_with(kAnonymous)) {
    link.remove_prefix(kAnonymous.size());
    if (link.starts_with('[') && link.ends_with(']')) link = link.substr(1, link.size() - 2);
    return {link == "eventpoll" ? "epoll" : repair_utf8(link)};
  }
  if (link.starts_with("pipe:")) return {"pipe"};
  if (link.starts_with("pidfd:")) return {"pidfd"};
  if (!link.starts_with('/')) return {link.ends_with(']') ? "namespace" : "file"};

  if (link.ends_with(kDeleted)) link.remove_suffix(kDeleted.size());
  if (link.starts_with(kMemfd) && links == 0) return {"memfd", repair_utf8(link.substr(kMemfd.size()))};
  std::string kind = links == 0 ? "deleted file" : "file";
  if (S_ISDIR(mode)) kind = "directory";
  if (S_ISCHR(mode) || S_ISBLK(mode)) kind = "device";
  if (S_ISFIFO(mode)) kind = "fifo";
  return {kind, repair_utf8(link)};
}

const NumberedFolder& DescriptorTable::folder() {
  if (!folder_) folder_ = NumberedFolder(fmt::format("/proc/{}/fd", pid_));
  return folder_;
}

// From Linux 6.2, that is the folder's size.
std::optional<int> DescriptorTable::count_without_listing() {
  struct stat status {};
  if (fstat(folder().fd(), &status) != 0 || status.st_size == 0) return std::nullopt;
  return static_cast<int>(status.st_size);
}

int DescriptorTable::count() {
  auto all = count_without_listing();
  if (!all) all = static_cast<int>(folder().list().value_or(std::vector<int>()).size());
  return std::max(*all - own_count_, 0);
}

// It asks no server: the process that waits for this scan may be the one that serves the file system.
std::optional<DescriptorTable::File> DescriptorTable::file_at(int fd) {
  struct statx found {};
  if (statx(folder().fd(), fmt::format_int(fd).c_str(), AT_STATX_DONT_SYNC,
            STATX_TYPE | STATX_NLINK | STATX_INO | STATX_BTIME, &found) != 0) {
    return std::nullopt;
  }
  return File{found.stx_ino, makedev(found.stx_dev_major, found.stx_dev_minor),
              found.stx_btime.tv_sec << 30 | found.stx_btime.tv_nsec, found.stx_mode, found.stx_nlink};
}

std::optional<std::uint64_t> DescriptorTable::inode_of(int fd) {
  const auto file = file_at(fd);
  return file ? std::optional(file->inode) : std::nullopt;
}

Handle DescriptorTable::describe(int fd, const File& file, SocketTables& sockets) {
  std::array<char, PATH_MAX> link;
  const ssize_t size = readlinkat(folder().fd(), fmt::format_int(fd).c_str(), link.data(), link.size());
  const std::string_view text(link.data(), std::max<ssize_t>(size, 0));
  Handle handle = text.starts_with("socket:") ? sockets.describe(fd, file.inode)
                                              : describe_link(text, file.mode, file.links);
  handle.inode = file.inode;
  return handle;
}

bool DescriptorTable::scan(const Inodes& own, const OnChange& on_change) {
  const auto look_up = [&](int fd) {
    auto file = file_at(fd);
    if (file) file->is_own = S_ISSOCK(file->mode) && own.contains(file->inode);
    return file;
  };
  for (auto known = open_.begin(); known != open_.end();) {
    const auto& [fd, was] = *known;
    const auto file = look_up(fd);
    // Runners redirect the standard streams for each test, which acquires nothing.
    if (file && (fd <= STDERR_FILENO || file->is(was))) {
      ++known;
      continue;
    }
    own_count_ -= was.is_own ? 1 : 0;
    if (!was.is_own) on_change(HandleGone{fd});
    known = open_.erase(known);
  }
  if (count_without_listing() == std::ssize(open_)) return true;

  const auto numbers = folder().list();
  if (!numbers) return false;
  SocketTables sockets(pid_);
  for (const int fd : *numbers) {
    const auto file = open_.contains(fd) ? std::nullopt : look_up(fd);
    if (!file) continue;
    open_[fd] = *file;
    own_count_ += file->is_own ? 1 : 0;
    if (!file->is_own) on_change(HandleSeen{fd, describe(fd, *file, sockets)});
  }
  return numbers->empty() || !open_.empty();
}

}  // namespace leakwatch
