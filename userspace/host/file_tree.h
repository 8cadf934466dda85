#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "model/fd.h"
#include "model/units.h"

// Looks at files that a watched process controls. So no link is followed, and no walk leaves its mount.
namespace leakwatch {

struct FileStatus {
  enum class Type { regular, folder, link, other };

  Type type = Type::other;
  bool is_mount_point = false;
  std::uint32_t device = 0;  // as the kernel numbers it
  std::uint64_t inode = 0;
  Bytes bytes = 0;                // that it takes on its disk
  std::optional<double> born_at;  // Unix seconds; some file systems do not keep it
  std::uint64_t changed_ns = 0;
  std::uint64_t read_ns = 0;
};

// `folder` is a path that starts at `root`.
Fd open_folder_below(int root, std::string_view folder);

// An empty name stands for the folder itself.
std::optional<FileStatus> status_in(int folder, std::string_view name);

// Lists a folder until `visit` returns false.
void for_each_name(int folder, const std::function<bool(const char* name)>& visit);

struct TreeEntry {
  int folder = -1;  // that it is in
  const std::string& path;
  const FileStatus& status;
};

// Walks trees, until it has used up its time.
class TreeWalker {
 public:
  using Enter = std::function<bool(const TreeEntry&)>;  // returns whether to go into a folder
  using Leave = std::function<void(const TreeEntry&)>;

  explicit TreeWalker(Nanos limit) : deadline_(std::chrono::steady_clock::now() + limit) {}

  // `path` is in `folder`, and is visited too. Returns false if part of the tree was out of reach.
  bool walk(int folder, const std::string& path, const Enter& enter, const Leave& leave = nullptr) const;
  bool is_out_of_time() const { return std::chrono::steady_clock::now() > deadline_; }

 private:
  std::chrono::steady_clock::time_point deadline_;
};

}  // namespace leakwatch
