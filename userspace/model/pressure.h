#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/incident.h"

// How close a scope, which is the host or a cgroup with a limit, is to running short of memory.
namespace leakwatch {

inline constexpr const char* kHostScope = "host";

struct MemorySample {
  Nanos time{};
  Bytes capacity_bytes = 0;   // the host's RAM, or the cgroup's limit
  Bytes held_bytes = 0;       // what reclaim cannot drop: anonymous, shared, swapped-out and kernel memory
  Bytes free_bytes = 0;       // what can be taken before reclaim starts
  Bytes available_bytes = 0;  // and what can be taken if the whole cache is dropped
  Bytes active_cache_bytes = 0;
  Bytes inactive_cache_bytes = 0;
  Bytes mapped_cache_bytes = 0;
  Bytes swap_used_bytes = 0;
  Bytes swap_room_bytes = 0;      // the memory that further swapping could free
  bool cache_goes_first = false;  // swappiness is 0
  bool throttles = false;         // the limit is memory.high, which slows and never kills

  // Running totals.
  Bytes swapped_out_bytes = 0;
  Bytes refaulted_bytes = 0;     // cache that was dropped, and read again
  std::optional<Nanos> stalled;  // the time that some task waited for memory
};

// The host's figures beyond what a forecast needs.
struct HostMemory {
  MemorySample sample;
  Bytes swap_total_bytes = 0;
  Bytes kernel_bytes = 0;  // what the kernel holds and cannot drop
};

enum class Trouble {
  swap_ahead,
  oom_ahead,
  throttle_ahead,
  swapping,
  thrashing,
  handle_limit,
  process_limit,
  disk_full,
  test
};
constexpr auto names(Trouble) {
  return std::array{"swap_ahead",   "oom_ahead",     "throttle_ahead", "swapping", "thrashing",
                    "handle_limit", "process_limit", "disk_full",      "test"};
}

struct Forecast {
  Trouble trouble = Trouble::swap_ahead;  // what comes when the headroom is gone, or has come
  std::optional<AlertLevel> level;        // absent while there is no cause for alarm
  Bytes capacity_bytes = 0;
  Bytes headroom_bytes = 0;
  double bytes_per_second = 0;         // the steady growth
  double window_seconds = 0;           // over which it was steady
  std::optional<double> seconds_left;  // absent without growth
};

// The state of one episode, as every sink is told it. Field names are the webhook's keys.
struct Notice {
  std::string id;  // the same from the warning to the resolution
  bool resolved = false;
  AlertLevel level = AlertLevel::warning;  // the highest so far
  Trouble trouble = Trouble::swap_ahead;
  std::string host;
  std::string scope;
  std::string headline;  // "ci-7 will swap in about 40 s"
  std::string message;   // the headline, and who is behind it
  double started_at = 0;
  double time = 0;
  std::optional<double> seconds_left;
  std::optional<Bytes> headroom_bytes;
  std::vector<Party> suspects;  // fastest first
  Job job;                      // of the first suspect
  std::optional<std::string> incident;
};

// What a live view shows of one scope.
struct ScopeStatus {
  std::string scope;
  MemorySample sample;
  Forecast forecast;
};

}  // namespace leakwatch
