#pragma once

#include "model/event.h"

namespace leakwatch {

// The event without what a report never holds: secrets in command lines, the job's output, its environment,
// and the processes of others. What is left still gives the same report.
// `is_announcement` says that the event told of a test, whose name it must then keep.
Event redacted(Event event, bool is_announcement);

}  // namespace leakwatch
