#pragma once

#include "codec/declare.h"
#include "model/pressure.h"

namespace leakwatch {

LEAKWATCH_DECLARE_JSON(Forecast);
LEAKWATCH_DECLARE_JSON(Notice);

}  // namespace leakwatch
