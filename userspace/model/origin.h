#pragma once

#include <memory>

#include "model/units.h"

namespace leakwatch {

// The code that took some memory or opened a descriptor. Naming it is costly, so it travels unopened
// from the event to the finding, and is freed with the last thing that it explains. It may be null.
struct Origin;
using OriginRef = std::shared_ptr<const Origin>;

struct OriginShare {
  OriginRef origin;
  Bytes bytes = 0;
  std::int64_t count = 0;  // of handles
};

}  // namespace leakwatch
