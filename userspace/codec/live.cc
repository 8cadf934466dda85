#include "codec/live.h"

#include "codec/incident.h"
#include "codec/json.h"
#include "codec/pressure.h"
#include "codec/report.h"

// A row's gauges stand beside its own keys.
#define LEAKWATCH_GAUGES bytes, bytes_per_second, handles, threads, faults_per_second, cpu_percent

namespace leakwatch {

LEAKWATCH_DEFINE_JSON(Gauges, LEAKWATCH_GAUGES);
LEAKWATCH_DEFINE_JSON(TestNow, LEAKWATCH_GAUGES, index, name, seconds);
LEAKWATCH_DEFINE_JSON(WorkerNow, LEAKWATCH_GAUGES, pid, title, seconds, tests);
LEAKWATCH_DEFINE_JSON(ContainerNow, LEAKWATCH_GAUGES, id, name, image, test, test_index, seconds);
LEAKWATCH_DEFINE_JSON(RunNow, LEAKWATCH_GAUGES, id, command, uid, job, seconds, test_count, worker_count,
                      workers, containers);
LEAKWATCH_DEFINE_JSON(ProcessNow, LEAKWATCH_GAUGES, pid, command);
LEAKWATCH_DEFINE_JSON(RemainderNow, LEAKWATCH_GAUGES, processes);
LEAKWATCH_DEFINE_JSON(HostNow, name, total_bytes, available_bytes, swap_total_bytes, swap_used_bytes,
                      pressure, forecast);
LEAKWATCH_DEFINE_JSON(KeptNow, name, bytes, handles);
LEAKWATCH_DEFINE_JSON(LiveFocus, run, test);
LEAKWATCH_DEFINE_JSON(FocusDetail, focus, test, test_ended, timeline, kept, handles, processes);
LEAKWATCH_DEFINE_JSON(LiveSnapshot, time, host, alerts, runs, other_users, outside, total, detail);
LEAKWATCH_DEFINE_JSON(LiveRequest, most_workers, focus);

}  // namespace leakwatch
