#pragma once

#include <set>

#include "host/file_tree.h"
#include "host/mount_roots.h"
#include "model/made_file.h"

// Finds and measures what a run has created. All of it may wait for a disk.
namespace leakwatch {

struct FoundFile {
  MadeFile made;
  int root = -1;  // below which it is
  std::uint32_t device = 0;
  bool is_folder = false;
};

// Those that are still there, in the order of their paths.
std::vector<FoundFile> find_made_files(std::vector<MadeFile> made, const MountRoots& roots);

// Measures each of a run's files and folders without the others that are inside it.
class ShareMeter {
 public:
  struct Share {
    std::int64_t count = 0;
    Bytes bytes = 0;
    std::string largest_file;
    Bytes largest_bytes = 0;
    bool is_whole = false;
  };

  ShareMeter(const std::vector<FoundFile>& all, const TreeWalker& walker);

  // `folder` is the one that it is in.
  Share measure(int folder, const std::string& path) const;

 private:
  std::set<std::string_view> paths_;
  const TreeWalker& walker_;
};

// What the run has on one disk, with all of one test's as one share.
std::vector<DiskShare> measure_disk_shares(const std::vector<FoundFile>& found, std::uint32_t device,
                                           const TreeWalker& walker);

// Adds up the shares of each owner, and keeps the largest.
std::vector<DiskShare> shares_by_owner(std::vector<DiskShare> shares);

}  // namespace leakwatch
