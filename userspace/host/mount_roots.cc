#include "host/mount_roots.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

namespace leakwatch {

std::uint32_t namespace_of(int pid, const char* kind) {
  struct stat status {};
  return stat(fmt::format("/proc/{}/ns/{}", pid, kind).c_str(), &status) == 0 ? status.st_ino : 0;
}

MountRoots MountRoots::of_the_host() {
  MountRoots roots;
  for (const int pid : {getpid(), 1}) {
    const std::uint32_t mount_namespace = namespace_of(pid, "mnt");
    if (!roots.has(mount_namespace) && roots.hold(mount_namespace, pid))
      roots.of_host_.push_back(mount_namespace);
  }
  return roots;
}

// A descriptor of the mount itself would make the suite's own umount fail.
bool MountRoots::hold(std::uint32_t mount_namespace, int pid) {
  Root root{Fd(open(fmt::format("/proc/{}/root", pid).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)),
            Fd(open(fmt::format("/proc/{}/ns/mnt", pid).c_str(), O_RDONLY | O_CLOEXEC))};
  struct stat status {};
  if (!root.folder || fstat(root.mount_namespace.get(), &status) != 0 || status.st_ino != mount_namespace)
    return false;
  roots_[mount_namespace] = std::make_shared<const Root>(std::move(root));
  return true;
}

std::shared_ptr<const void> MountRoots::release(std::uint32_t mount_namespace) {
  auto entry = roots_.extract(mount_namespace);
  return entry ? std::move(entry.mapped()) : nullptr;
}

std::vector<int> MountRoots::to_search(std::uint32_t mount_namespace) const {
  if (const auto own = roots_.find(mount_namespace); own != roots_.end()) return {own->second->folder.get()};
  std::vector<int> folders;
  folders.reserve(of_host_.size());
  for (const std::uint32_t each : of_host_) folders.push_back(roots_.at(each)->folder.get());
  return folders;
}

}  // namespace leakwatch
