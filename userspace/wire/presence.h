#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "codec/declare.h"

namespace leakwatch {

// The arguments of the "presence" request.
struct PresenceRequest {
  std::set<std::pair<int, std::uint64_t>> processes;  // each pid, as the agent numbers it, with its born_ns
  std::set<std::string> containers;
};

// Which of those are still there.
struct Presence {
  std::map<int, int> pids;  // each with its number in the client's namespace, or 0 if it is in another
  std::set<std::string> containers;
  bool is_confined = false;  // the client is in a container, or in a pid namespace of its own
  std::string own_container;
};

LEAKWATCH_DECLARE_JSON(PresenceRequest);
LEAKWATCH_DECLARE_JSON(Presence);

}  // namespace leakwatch
