#include "codec/pressure.h"

#include "codec/incident.h"
#include "codec/json.h"
#include "codec/report.h"

namespace leakwatch {

LEAKWATCH_DEFINE_JSON(Forecast, trouble, level, capacity_bytes, headroom_bytes, bytes_per_second,
                      window_seconds, seconds_left);
LEAKWATCH_DEFINE_JSON(Notice, id, resolved, level, trouble, host, scope, headline, message, started_at, time,
                      seconds_left, headroom_bytes, suspects, job, incident);
LEAKWATCH_DEFINE_JSON(HostHistory, holders, timeline, tests);

}  // namespace leakwatch
