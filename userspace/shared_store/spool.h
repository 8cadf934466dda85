#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "shared_store/upload.h"

namespace leakwatch {

struct SpoolLimits {
  Bytes bytes = 256 * kMiB;
  std::size_t uploads = 1000;
};

// The uploads that one shared store has yet to take, each in a file. Several processes may use the folder.
class Spool {
 public:
  Spool(std::string folder, SpoolLimits limits) : folder_(std::move(folder)), limits_(limits) {}

  struct Added {
    std::string path;
    std::vector<std::string> dropped;  // the oldest, which made room: runs before incidents
  };
  Result<Added> add(const Upload& upload);

  // The files that no other process is about to send, oldest first.
  std::vector<std::string> abandoned() const;

  static Result<Upload> load(const std::string& path);

  const std::string& folder() const { return folder_; }

 private:
  const std::string folder_;
  const SpoolLimits limits_;
  std::mutex adding_;
};

}  // namespace leakwatch
