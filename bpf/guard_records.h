// What the agent tells the probes of a run's guards.
#pragma once

#include "records.h"

// A process that grows by this much after it was told to stop is killed.
enum { LW_GROWTH_PAST_STOP_BYTES = 128 << 20 };

// The value of the `ceilings` map. They are held against the totals in lw_run.
struct lw_ceilings {
  __s64 memory_bytes;
  __s64 handles;
  __u32 round;  // from 1, and one more after each false alarm: a process is stopped once in each
  __u32 doomed;
  __u32 only_uid;  // unless it is 0, a process that this user may not signal is left alone
};
