#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "model/fd.h"

namespace leakwatch {

// A path means something only below the root of its mount namespace. This keeps the roots of some.
class MountRoots {
 public:
  // With the agent's own and init's. The service has a namespace of its own.
  static MountRoots of_the_host();

  // Returns false unless that process is in that namespace. The namespace keeps its mounts until it is
  // released.
  bool hold(std::uint32_t mount_namespace, int pid);
  // Dropping the result may unmount a disk, and so may block.
  std::shared_ptr<const void> release(std::uint32_t mount_namespace);

  bool has(std::uint32_t mount_namespace) const { return roots_.contains(mount_namespace); }
  // Where to look, best first. A namespace that has gone may have shared the file with the host.
  std::vector<int> to_search(std::uint32_t mount_namespace) const;

 private:
  struct Root {
    Fd folder;
    Fd mount_namespace;
  };

  std::map<std::uint32_t, std::shared_ptr<const Root>> roots_;
  std::vector<std::uint32_t> of_host_;
};

// The inode by which the probes know a process's namespace of that kind, such as "mnt" or "net". 0 if
// unknown.
std::uint32_t namespace_of(int pid, const char* kind);

}  // namespace leakwatch
