// Accounts CPU time, run-queue wait and faults, and tells a thread that is handed work from one
// that wakes by its own clock.
#pragma once

#include "architecture.bpf.h"
#include "ring.bpf.h"

// Adds what a running thread has used since last time to its process.
static __always_inline void flush_usage(struct task_struct* task, struct watched_thread* thread,
                                        struct watched_process* process, __u64 now_ns) {
  struct lw_usage* usage = &process->usage;
  if (thread->on_cpu_ns) __sync_fetch_and_add(&usage->cpu_ns, now_ns - thread->on_cpu_ns);
  __sync_fetch_and_add(&usage->minor_faults, task->min_flt - thread->minor_faults);
  __sync_fetch_and_add(&usage->major_faults, task->maj_flt - thread->major_faults);
  thread->on_cpu_ns = now_ns;
  thread->minor_faults = task->min_flt;
  thread->major_faults = task->maj_flt;
}

static __always_inline void flush_own_usage(void) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct watched_thread* thread = find_thread(task);
  struct watched_process* process = find_process(task->tgid);
  if (thread && process) flush_usage(task, thread, process, bpf_ktime_get_ns());
}

SEC("tp_btf/sched_switch")
int BPF_PROG(hot_switch, bool preempted, struct task_struct* previous, struct task_struct* next) {
  struct watched_thread* leaving = find_thread(previous);
  struct watched_thread* arriving = find_thread(next);
  if (!leaving && !arriving) return 0;
  const __u64 now_ns = bpf_ktime_get_ns();

  struct watched_process* process = leaving ? find_process(previous->tgid) : NULL;
  if (leaving && process) {
    flush_usage(previous, leaving, process, now_ns);
    leaving->on_cpu_ns = 0;
    const bool runnable = preempted || previous->__state == 0;
    leaving->runnable_ns = runnable ? now_ns : 0;
    if (!runnable) leaving->slept_ns = now_ns;
  }
  process = arriving ? find_process(next->tgid) : NULL;
  if (arriving && process) {
    if (arriving->runnable_ns) __sync_fetch_and_add(&process->usage.wait_ns, now_ns - arriving->runnable_ns);
    arriving->runnable_ns = 0;
    arriving->on_cpu_ns = now_ns;
  }
  return 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(hot_wakeup, struct task_struct* task) {
  struct watched_thread* thread = find_thread(task);
  if (thread && !thread->on_cpu_ns) thread->woken_ns = thread->runnable_ns = bpf_ktime_get_ns();
  return 0;
}

enum { ERROR_TIMED_OUT = 110 };

// Longer than a wait for Python's GIL, which times out after 5 ms.
#define IDLE_NS 10000000

// Called as a call that may have slept returns. Who woke the thread is poor evidence, since the
// GIL has threads wake each other all the time. Why the sleep ended is good evidence.
static __always_inline void after_wait(__u8 call, struct pt_regs* regs, long result) {
  struct watched_thread* thread = find_thread(bpf_get_current_task_btf());
  if (!thread || !thread->slept_ns) return;
  const __u64 slept_ns = thread->slept_ns;
  thread->slept_ns = 0;
  struct watched_process* process = find_process(current_tgid());
  if (!process || !process->boundary_ns || process->boundary_tid == thread->tid) return;

  const bool was_idle = thread->woken_ns > slept_ns + IDLE_NS;
  const bool has_timeout = call == LW_CALL_FUTEX && call_argument(regs, 3);
  const bool may_be_the_gil = has_timeout && !was_idle;
  if (may_be_the_gil) return;

  const bool timed_out =
      call == LW_CALL_SLEEP || (call == LW_CALL_POLL && result == 0) || result == -ERROR_TIMED_OUT;
  const bool spanned_boundary = slept_ns < process->boundary_ns && process->boundary_ns < thread->woken_ns;
  if (timed_out && !thread->self_driven) {
    thread->self_driven = true;
    submit_number(LW_THREAD_WOKE, process, thread->tid, false);
  } else if (!timed_out && (was_idle || spanned_boundary) && thread->handed_ns < process->boundary_ns) {
    thread->self_driven = false;
    thread->handed_ns = thread->woken_ns;
    submit_number(LW_THREAD_WOKE, process, thread->tid, true);
  }
}
