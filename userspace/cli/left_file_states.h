#pragma once

#include <vector>

#include "store/leftovers.h"

namespace leakwatch {

// A temporary file that a run left, and that is still there.
struct PresentFile {
  // Only one that is `left` may be removed.
  enum class State { left, used, shared, allowed, removed };

  const RunLeftovers* run = nullptr;
  const LeftFile* file = nullptr;
  State state = State::left;
};

constexpr auto names(PresentFile::State) {
  return std::array{"left", "used", "shared", "allowed", "removed"};
}

// The result points into `runs`. With `remove`, those that are still `left` could not be removed.
std::vector<PresentFile> find_left_files(const std::vector<RunLeftovers>& runs, bool remove);

}  // namespace leakwatch
