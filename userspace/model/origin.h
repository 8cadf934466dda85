#pragma once

#include <map>
#include <memory>

#include "model/stack.h"

namespace leakwatch {

using OriginId = std::uint64_t;
struct SampledStack;

// The code that took some memory, opened a descriptor or started a thread. It travels from the event to
// the finding, and is freed with the last thing that it explains.
struct Origin {
  // Naming a stack that the probes copied is costly, so that waits until a finding needs it. A recording
  // has only the id, and the names that were found for it.
  OriginId id = 0;
  std::shared_ptr<const SampledStack> sample;

  std::optional<Stack> stack;  // instead, the frames that a runtime's adapter gave
};

using OriginRef = std::shared_ptr<const Origin>;  // it may be null
using OriginNames = std::map<OriginId, Stack>;

inline OriginRef origin_from(Stack stack) {
  return std::make_shared<const Origin>(Origin{.stack = std::move(stack)});
}

struct OriginShare {
  OriginRef origin;
  Bytes bytes = 0;
  std::int64_t count = 0;  // of handles, threads or tasks
};

}  // namespace leakwatch
