// What the records of files and ports have in common.
#pragma once

#include "ring.bpf.h"

#define REFUSAL_REPEAT_NS 1000000000

// A loop that retries is reported once for each test, and once a second within one.
static __always_inline bool is_repeated_refusal(struct watched_process* process, __u32 what) {
  const __u64 now = bpf_ktime_get_ns();
  if (process->refused_what == what && process->refused_ns > process->boundary_ns &&
      now < process->refused_ns + REFUSAL_REPEAT_NS) {
    return true;
  }
  process->refused_what = what;
  process->refused_ns = now;
  return false;
}

// A build can create files faster than anyone reads of them. Such records give way to a run's evidence.
static __always_inline bool has_room_for_detail(struct watched_process* process) {
  if (is_ring_below(6)) return true;
  count_loss(process->run, LW_LOSS_DETAIL);
  return false;
}
