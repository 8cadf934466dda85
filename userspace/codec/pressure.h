#pragma once

#include "codec/declare.h"
#include "model/pressure.h"
#include "model/recording.h"

namespace leakwatch {

LEAKWATCH_DECLARE_JSON(Forecast);
LEAKWATCH_DECLARE_JSON(Notice);
LEAKWATCH_DECLARE_JSON(Recording);

}  // namespace leakwatch
