#pragma once

#include "codec/declare.h"
#include "model/run_settings.h"

namespace leakwatch {

LEAKWATCH_DECLARE_JSON(Thresholds);
LEAKWATCH_DECLARE_JSON(Allowance);
LEAKWATCH_DECLARE_JSON(Budget);
LEAKWATCH_DECLARE_JSON(Guards);
LEAKWATCH_DECLARE_JSON(RunSettings);

}  // namespace leakwatch
