#include "wire/watch_request.h"

#include "codec/json.h"
#include "codec/report.h"
#include "codec/run_settings.h"

namespace leakwatch {

LEAKWATCH_DEFINE_JSON(WatchRequest, command, directory, job, settings, record, can_resume);
LEAKWATCH_DEFINE_JSON(RunTicket, run, root_pid, started_at);
LEAKWATCH_DEFINE_JSON(ResumeRequest, ticket, watch);

}  // namespace leakwatch
