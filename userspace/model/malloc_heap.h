#pragma once

#include "model/names.h"
#include "model/units.h"

namespace leakwatch {

// Whether memory that a native process has freed can be told from what it still uses.
enum class Allocator { usual, unknown, sanitizer };

// glibc's malloc heap at a boundary, as the probes read it.
struct MallocHeap {
  enum class State {
    not_read,
    read,
    partly_read,  // it has too many free chunks to count, so `live_bytes` is an upper bound
    skipped,      // only `pool_bytes` is known
    empty,        // glibc's malloc has not been used so far
    not_found,    // the process has another allocator, or a glibc that is not known
    sanitized,    // it has a sanitizer's
  };

  State state = State::not_read;
  Bytes live_bytes = 0;
  Bytes pool_bytes = 0;  // in use or free
};

constexpr auto names(MallocHeap::State) {
  return std::array{"not_read", "read", "partly_read", "skipped", "empty", "not_found", "sanitized"};
}

}  // namespace leakwatch
