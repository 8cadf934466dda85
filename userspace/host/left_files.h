#pragma once

#include <set>
#include <span>

#include "host/file_tree.h"
#include "model/left_file.h"

// What a run left in a temporary place: as it is when the run ends, and as it is when someone would remove
// it.
namespace leakwatch {

struct TreeInspection {
  std::string fingerprint;  // empty if part of the tree was out of reach
  bool has_foreign_files = false;
  bool is_kept_by_pytest = false;
};

// A file is foreign if its inode is not among `made_inodes`, which are sorted, or it is older than the run.
TreeInspection inspect_tree(int folder, const std::string& path, std::span<const std::uint64_t> made_inodes,
                            double run_started_at, const TreeWalker& walker);

enum class LeftFileState { gone, untouched, used };

// It has been used if anything in it has been read or changed since the run's end.
LeftFileState state_of_left_file(int root, const LeftFile& file);

// What the processes that we may look at have open or mapped, or as their working folder.
std::set<std::string> paths_in_use();

// Takes nothing that has changed since `unchanged_since`, in Unix seconds. Returns whether all of it has
// gone.
bool remove_left_file(int root, const LeftFile& file, double unchanged_since);

}  // namespace leakwatch
