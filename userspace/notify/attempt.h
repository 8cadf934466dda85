#pragma once

#include <string>

#include "model/units.h"

namespace leakwatch {

enum class Delivery { done, try_again, refused };

// How one try at a delivery went.
struct Attempt {
  Delivery delivery = Delivery::done;
  std::string why;            // of a failure. It never holds the address, which may be a secret
  Nanos retry_after{};        // as the receiver asked
  std::int64_t rejected = 0;  // the spans that it left out of a delivery that was done
};

}  // namespace leakwatch
