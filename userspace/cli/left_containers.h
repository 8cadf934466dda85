#pragma once

#include <vector>

#include "store/leftovers.h"
#include "wire/presence.h"

namespace leakwatch {

// Which of what these runs left is still there. Without a service to ask, only the containers are filled in.
Presence presence_of(const std::vector<RunLeftovers>& runs);

// A container that a run left, and that is still running.
struct PresentContainer {
  // Only one that is `running` may be removed.
  enum class State { running, allowed, reusable, reaper, removed };

  const RunLeftovers* run = nullptr;
  const Container* container = nullptr;
  State state = State::running;
  std::optional<Error> failure;  // to remove it
};

constexpr auto names(PresentContainer::State) {
  return std::array{"running", "allowed", "reusable", "reaper", "removed"};
}

// The result points into `runs`. With `remove`, those that are still `running` could not be removed.
std::vector<PresentContainer> find_left_containers(const std::vector<RunLeftovers>& runs,
                                                   const Presence& presence, bool remove);

}  // namespace leakwatch
