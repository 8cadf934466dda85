#pragma once

#include "codec/declare.h"
#include "model/live.h"

namespace leakwatch {

LEAKWATCH_DECLARE_JSON(LiveSnapshot);
LEAKWATCH_DECLARE_JSON(LiveRequest);

}  // namespace leakwatch
