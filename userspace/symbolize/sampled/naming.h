#pragma once

#include <vector>

#include "model/origin.h"

namespace leakwatch {

// The frames of sampled origins. It blocks for up to `limit`; what could not be unwound by then keeps only
// its Python frames.
OriginNames name_origins(const std::vector<OriginRef>& origins, Nanos limit);

}  // namespace leakwatch
