// Stops a run's growth the moment that it passes a ceiling. The agent then decides what follows.
#pragma once

#include "guard_records.h"
#include "levels.bpf.h"

enum { SIGNAL_KILL = 9, SIGNAL_STOP = 19 };

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, LW_MAX_RUNS);
  __type(key, __u32);
  __type(value, struct lw_ceilings);
} ceilings SEC(".maps");

// Set by the agent, so that system calls need not look for ceilings as a rule.
__u32 some_run_doomed;

// The rule of may_signal() in model/access.h, for the current process.
static __always_inline bool may_signal_current(const struct lw_ceilings* limits) {
  const __u32 uid = limits->only_uid;
  if (!uid) return true;
  const struct cred* cred = BPF_CORE_READ((struct task_struct*)bpf_get_current_task(), real_cred);
  return BPF_CORE_READ(cred, uid.val) == uid || BPF_CORE_READ(cred, suid.val) == uid ||
         BPF_CORE_READ(cred, user_ns, owner.val) == uid;
}

static __always_inline void signal_at_ceiling(struct watched_process* process, int signal) {
  if (bpf_send_signal(signal)) return;
  measure_exactly(bpf_get_current_task());
  report_levels();
  struct lw_number record = {header_for(LW_CEILING_PASSED, process, current_tid()), signal == SIGNAL_KILL};
  submit(&record.header, sizeof record, URGENT);
}

static __always_inline bool is_past(const struct lw_ceilings* limits, const struct lw_run* run,
                                    const struct watched_process* process) {
  const __s64 own_bytes = process->levels.memory_bytes - process->levels.inherited_bytes;
  return run->memory_bytes - process->counted_bytes + own_bytes > limits->memory_bytes ||
         run->handles > limits->handles;
}

// Called as the current process grows. `is_fresh` says that the new memory is surely no one else's.
VERIFIED_ONCE int enforce_ceilings(__u32 is_fresh) {
  struct watched_process* process = find_process(current_tgid());
  if (!process) return 0;
  const struct lw_ceilings* limits = bpf_map_lookup_elem(&ceilings, &process->run);
  const struct lw_run* run = bpf_map_lookup_elem(&runs, &process->run);
  if (!limits || !run || !is_past(limits, run, process) || !may_signal_current(limits)) return 0;

  const struct lw_levels* levels = &process->levels;
  if (process->stopped_in_round != limits->round) {
    // The agent would take back a stop that only the rough count called for, and the growth would go on.
    measure_exactly(bpf_get_current_task());
    if (!is_past(limits, run, process)) return 0;
    process->stopped_in_round = limits->round;
    process->bytes_when_stopped = levels->memory_bytes;
    signal_at_ceiling(process, SIGNAL_STOP);
  } else if (!is_fresh) {
    process->bytes_when_stopped = levels->memory_bytes;
  } else if (levels->memory_bytes - process->bytes_when_stopped > LW_GROWTH_PAST_STOP_BYTES) {
    // A stop waits for the system call to return, and one MAP_POPULATE can take the whole host.
    process->bytes_when_stopped = levels->memory_bytes;
    signal_at_ceiling(process, SIGNAL_KILL);
  }
  return 0;
}

// A process that keeps forking and exiting would always be one pid ahead of the agent.
static __always_inline void end_if_doomed(struct watched_process* process) {
  const struct lw_ceilings* limits = some_run_doomed ? bpf_map_lookup_elem(&ceilings, &process->run) : NULL;
  if (limits && limits->doomed && may_signal_current(limits)) bpf_send_signal(SIGNAL_KILL);
}
