// Follows memory as it grows, and samples where each MiB went and when it is given back.
#pragma once

#include "code_maps.bpf.h"
#include "guards.bpf.h"
#include "stacks.bpf.h"

enum { MAP_AT_FIXED = 0x10, ADVICE_DONTNEED = 4, ADVICE_REMOVE = 9 };

// A MiB, and coarser as the process grows, so that its records and samples stay few.
static __always_inline __s64 memory_step_bytes(__s64 bytes) {
  const __s64 proportional = bytes >> 9;
  return proportional > 1 << 20 ? proportional : 1 << 20;
}

static __always_inline __u8 call_of(struct pt_regs* regs) {
  const __u64 number = call_number(regs);  // -1 in a fault
  return number < LW_MAX_SYSCALL ? calls[number] : LW_CALL_IGNORED;
}

static __always_inline bool is_in_memory_call(struct task_struct* task) {
  const __u8 call = call_of(user_registers(task));
  return call >= LW_CALL_MMAP && call <= LW_CALL_BRK;
}

// rss_stat tells how much but not where, so the address is noted on the way in.
static __always_inline int note_fault(__u64 address) {
  struct watched_thread* thread = find_thread(bpf_get_current_task_btf());
  if (thread) thread->fault_address = address;
  return 0;
}

#ifdef __TARGET_ARCH_x86
SEC("tp_btf/page_fault_user")
int BPF_PROG(hot_page_fault, unsigned long address) { return note_fault(address); }
#else
// There is no such tracepoint, so the agent attaches this to each CPU's count of faults.
SEC("perf_event")
int hot_page_fault(struct bpf_perf_event_data* event) { return note_fault(event->addr); }
#endif

static __always_inline __u64 address_being_filled(struct task_struct* task, struct watched_process* process,
                                                  struct watched_thread* thread) {
  struct pt_regs* regs = user_registers(task);
  switch (call_of(regs)) {
    case LW_CALL_RECEIVE: return call_argument(regs, 1);
    case LW_CALL_MADVISE: return call_argument(regs, 0);
    case LW_CALL_MMAP: process->has_unplaced_samples = true; return 0;
  }
  return thread->fault_address;
}

// Threads that take little share one account, so that their sum is sampled. One that takes much gets
// its own, or threads that grow side by side would be given each other's samples by chance.
static __always_inline void sample_growth(struct task_struct* task, struct watched_process* process,
                                          __s64 change, __s64 step) {
  struct watched_thread* thread = find_thread(task);
  if (!thread) return;
  __s64 bytes = thread->samples_alone ? thread->unsampled_bytes += change
                                      : __sync_add_and_fetch(&process->unsampled_bytes, change);
  if (bytes < step) return;
  if (!thread->samples_alone) __sync_fetch_and_add(&process->unsampled_bytes, -bytes);
  thread->samples_alone = true;
  thread->unsampled_bytes = 0;

  struct lw_memory_taken record = {header_for(LW_MEMORY_TAKEN, process, thread->tid),
                                   address_being_filled(task, process, thread), bytes};
  send_stack_of_growth(record.header.tid);
  submit(&record.header, sizeof record, ROUTINE);
}

// Swapping moves pages between two counters, one at a time. Each fall cancels the rise that goes with it,
// or pages that came back from swap would be sampled as new.
static __always_inline void cancel_growth(struct task_struct* task, struct watched_process* process,
                                          __s64 change, __s64 step) {
  struct watched_thread* thread = find_thread(task);
  if (!thread || change < -step) return;
  if (thread->samples_alone) {
    if (thread->unsampled_bytes > -step) thread->unsampled_bytes += change;
  } else if (process->unsampled_bytes > -step) {
    __sync_fetch_and_add(&process->unsampled_bytes, change);
  }
}

// Shared memory that a process comes to map may be another's, and counted already.
static __always_inline bool is_fresh_memory(struct task_struct* task, int kind) {
  struct pt_regs* regs = user_registers(task);
  return kind != RSS_SHMEM || (call_of(regs) == LW_CALL_MMAP && (call_argument(regs, 3) & MAP_WITHOUT_FILE));
}

// Unlike a fault hook, this also sees read() into fresh pages, MAP_POPULATE and huge pages.
SEC("tp_btf/rss_stat")
int BPF_PROG(hot_rss_changed, struct mm_struct* mm, int kind) {
  if (kind == RSS_FILE) return 0;
  struct task_struct* task = bpf_get_current_task_btf();
  // Changes made from outside, as by reclaim or in a fork, show in the owner's next reading.
  if (task->mm != mm) return 0;
  struct watched_process* process = find_process(task->tgid);
  if (!process || process->borrows_memory) return 0;

  const __s64 before = *(volatile __s64*)&process->levels.memory_bytes;
  const __s64 bytes = at_least_zero(rough_memory_bytes_fast(mm) + process->counter_error_bytes);
  const __s64 change = bytes - before;
  // Of two threads that see the same change, one counts it.
  if (change == 0 || __sync_val_compare_and_swap(&process->levels.memory_bytes, before, bytes) != before)
    return 0;
  follow_memory(process, bytes);

  const __s64 step = memory_step_bytes(bytes);
  if (change < 0) {
    process->shrinks++;
    if (is_in_memory_call(task)) {
      process->releaser = task->pid;
    } else if (kind == RSS_SWAP || ROUGH_PAGES(mm, RSS_SWAP) > 0) {
      cancel_growth(task, process, change, step);
    }
  } else if (kind != RSS_SWAP || !is_in_memory_call(task)) {  // there, the fall passed for a release
    sample_growth(task, process, change, step);
  }
  const __s64 unreported = bytes - process->reported_bytes;
  if (unreported >= step || unreported <= -step) {
    process->levels.shmem_bytes = ROUGH_PAGES(mm, RSS_SHMEM) << page_shift;
    report_levels();
  }
  // At every MiB, however coarse the steps have become.
  if (bytes >> 20 > (bytes - change) >> 20) enforce_ceilings(is_fresh_memory(task, kind));
  return 0;
}

static __always_inline void report_remap(struct watched_process* process, __u64 from, __u64 from_bytes,
                                         __u64 to, __u64 to_bytes) {
  struct lw_memory_remapped record = {header_for(LW_MEMORY_REMAPPED, process, 0), from, from_bytes, to,
                                      to_bytes};
  submit(&record.header, sizeof record, ROUTINE);
}

// Most unmapping frees nothing that was counted, and is not worth a record.
static __always_inline void report_release(struct watched_process* process, __u64 address, __u64 bytes) {
  struct watched_thread* thread = find_thread(bpf_get_current_task_btf());
  if (!thread || thread->shrinks_seen == process->shrinks) return;
  thread->shrinks_seen = process->shrinks;
  report_remap(process, address, bytes, 0, 0);
}

static __always_inline void after_memory_call(struct watched_process* process, __u8 call,
                                              struct pt_regs* regs, __u64 result) {
  switch (call) {
    case LW_CALL_MUNMAP: report_release(process, call_argument(regs, 0), call_argument(regs, 1)); break;
    case LW_CALL_MREMAP:
      report_remap(process, call_argument(regs, 0), call_argument(regs, 1), result, call_argument(regs, 2));
      break;
    case LW_CALL_MADVISE:
      if (call_argument(regs, 2) == ADVICE_DONTNEED || call_argument(regs, 2) == ADVICE_REMOVE)
        report_release(process, call_argument(regs, 0), call_argument(regs, 1));
      break;
    case LW_CALL_BRK:
      if (result < process->brk) report_release(process, result, process->brk - result);
      process->brk = result;
      break;
    case LW_CALL_MMAP:
      if (call_argument(regs, 3) & MAP_AT_FIXED) report_release(process, result, call_argument(regs, 1));
      if (process->has_unplaced_samples) report_remap(process, 0, 0, result, call_argument(regs, 1));
      process->has_unplaced_samples = false;
      after_mmap_of_code(regs, result);
      break;
  }
  if (process->releaser == (__u32)bpf_get_current_pid_tgid()) process->releaser = 0;
}
