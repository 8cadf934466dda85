#pragma once

#include "codec/declare.h"
#include "model/incident.h"

namespace leakwatch {

LEAKWATCH_DECLARE_JSON(Alert);
LEAKWATCH_DECLARE_JSON(HandleGroup);
LEAKWATCH_DECLARE_JSON(Party);
LEAKWATCH_DECLARE_JSON(Incident);
LEAKWATCH_DECLARE_JSON(Share);
LEAKWATCH_DECLARE_JSON(HostPoint);
LEAKWATCH_DECLARE_JSON(Holder);
LEAKWATCH_DECLARE_JSON(TestSpan);
LEAKWATCH_DECLARE_JSON(IncidentRecord);

}  // namespace leakwatch
