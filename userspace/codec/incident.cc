#include "codec/incident.h"

#include "codec/json.h"
#include "codec/report.h"

namespace leakwatch {

LEAKWATCH_DEFINE_JSON(Alert, time, level, run, test, message, headline, uid);
LEAKWATCH_DEFINE_JSON(HandleGroup, pattern, count);
LEAKWATCH_DEFINE_JSON(Party, run, test, pid, program, command, title, bytes, bytes_per_second, test_finished,
                      handles, killed_at, killed_by, uid, container, image);
LEAKWATCH_DEFINE_JSON(Incident, id, kind, host, scope, started_at, ended_at, total_bytes, swap_total_bytes,
                      limit_bytes, culprits, victims, trigger, alerts, stacks, calm_at);
LEAKWATCH_DEFINE_JSON(Share, holder, bytes, handles);
LEAKWATCH_DEFINE_JSON(HostPoint, time, available_bytes, swap_used_bytes, pressure, shares);
LEAKWATCH_DEFINE_JSON(Holder, kind, label, run, pid, job, uid, test);
LEAKWATCH_DEFINE_JSON(TestSpan, run, name, pid, time, seconds, finished, peak_bytes, kept_bytes);
LEAKWATCH_DEFINE_JSON(IncidentRecord, incident, holders, timeline, tests);

}  // namespace leakwatch
