#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/fd.h"

namespace leakwatch {

// A folder of /proc that is listed again and again, such as a process's `fd` or `task`.
class NumberedFolder {
 public:
  NumberedFolder() = default;
  explicit NumberedFolder(const std::string& path);

  explicit operator bool() const { return static_cast<bool>(folder_); }
  int fd() const { return folder_.get(); }

  // Its entries that are numbers, ascending. Absent if it cannot be read.
  std::optional<std::vector<int>> list() const;

 private:
  Fd folder_;
};

}  // namespace leakwatch
