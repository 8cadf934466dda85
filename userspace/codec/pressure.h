#pragma once

#include "codec/declare.h"
#include "model/host_history.h"
#include "model/pressure.h"

namespace leakwatch {

LEAKWATCH_DECLARE_JSON(Forecast);
LEAKWATCH_DECLARE_JSON(Notice);
LEAKWATCH_DECLARE_JSON(HostHistory);

}  // namespace leakwatch
