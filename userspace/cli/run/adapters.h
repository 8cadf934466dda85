#pragma once

#include <string>
#include <vector>

#include "model/result.h"
#include "runners/injection.h"

namespace leakwatch {

// The adapters, unpacked in a temporary folder for as long as this lives.
class UnpackedAdapters {
 public:
  UnpackedAdapters() = default;
  UnpackedAdapters(const UnpackedAdapters&) = delete;
  ~UnpackedAdapters();

  // Returns what to add to the command's environment.
  Result<std::vector<Variable>> unpack();

 private:
  std::string folder_;
};

}  // namespace leakwatch
