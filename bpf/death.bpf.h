// Records how each process ended, and who ended it.
#pragma once

#include "files.bpf.h"
#include "sched.bpf.h"
#include "walks.bpf.h"

enum { TASK_WAS_SIGNALLED = 0x400, STATUS_SIGNAL_MASK = 0x7f };
enum { SIGNAL_TERMINATE = 15, GROUP_IS_EXITING = 0x4, LARGEST_PID = 1 << 22, KILLS_REMEMBERED = 256 };
enum { NO_INFO_FROM_USER, NO_INFO_FROM_KERNEL };  // in place of a signal's kernel_siginfo

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct* task) {
  struct watched_process* process = find_process(task->tgid);
  if (!process) return 0;
  flush_own_usage();
  struct signal_struct* group = task->signal;
  const bool group_is_exiting = group->flags & GROUP_IS_EXITING;
  const bool last_thread = group->live.counter == 0;
  // The others are ended by a signal, and one that returns just now has no status.
  if (group_is_exiting && task->exit_code && !(task->flags & TASK_WAS_SIGNALLED))
    process->exiting_tid = current_tid();
  if (task->pid != task->tgid) submit_number(LW_THREAD_ENDED, process, current_tid(), group_is_exiting);
  // Two threads that leave together may both find that none is left.
  if (!last_thread || __sync_lock_test_and_set(&process->exited, 1)) return 0;

  // The descriptor table is still there, so what a killed test held can be named.
  if (process->boundary_ns) scan_handles(bpf_get_current_task());
  struct watched_process* parent = find_process(task->real_parent->tgid);
  if (parent) parent->may_have_zombies = true;

  struct lw_exited record = {.header = header_for(LW_EXITED, process, process->pid),
                             .levels = process->levels,
                             .usage = process->usage,
                             .sender = process->sender,
                             .wait_status = group_is_exiting ? group->group_exit_code : task->exit_code,
                             .oom_killed = BPF_CORE_READ(group, oom_mm) != NULL};
  const __u32 signal = record.wait_status & STATUS_SIGNAL_MASK;
  if (signal == 0) record.fatal_tid = process->exiting_tid;
  if (signal != 0 && signal == process->sender.signal) record.fatal_tid = process->signalling_tid;
  submit(&record.header, sizeof record, VITAL);
  untag_process(process, task->tgid);
  return 0;
}

// It uses the ring's own memory, as the kernel may have none to give at this moment.
VERIFIED_ONCE int report_memory_kill(__u64 victim_address, __u32 by_daemon) {
  struct lw_memory_kill* record = bpf_ringbuf_reserve(current_ring(), sizeof *record, 0);
  if (!record) return count_loss(0, LW_LOSS_RING_FULL);
  __builtin_memset(record, 0, sizeof *record);
  struct task_struct* actor = (void*)bpf_get_current_task();
  fill_census_row((void*)victim_address, &record->victim);
  fill_census_row(actor, &record->actor);
  record->header =
      (struct lw_header){bpf_ktime_get_ns(), LW_MEMORY_KILL, record->victim.run, record->victim.pid};
  record->by_daemon = by_daemon;
  bpf_ringbuf_submit(record, BPF_RB_FORCE_WAKEUP);
  return 0;
}

// The tasks that the kernel itself last sent SIGKILL to, by thread id. The OOM killer does that just before
// it marks its victim. It also marks a task that is leaving anyway, to let it have the memory for that.
__u64 killed_by_kernel[KILLS_REMEMBERED];

// Its argument is the task; or on kernels before 6.9 without the backport, only its thread id.
SEC("tp_btf/mark_victim")
int on_oom_kill(__u64* arguments) {
  __u64 marked = 0;
  bpf_probe_read_kernel(&marked, sizeof marked, arguments);
  const __u32 tid = marked < LARGEST_PID ? marked : BPF_CORE_READ((struct task_struct*)marked, pid);
  __u64* killed = &killed_by_kernel[tid % KILLS_REMEMBERED];
  const __u64 victim = *killed;
  if (!victim || BPF_CORE_READ((struct task_struct*)victim, pid) != tid) return 0;
  *killed = 0;
  report_memory_kill(victim, false);
  return 0;
}

static __always_inline bool is_oom_daemon(void) {
  char title[LW_TITLE_BYTES];
  bpf_get_current_comm(title, sizeof title);
  return bpf_strncmp(title, LW_TITLE_BYTES, "earlyoom") == 0 ||
         bpf_strncmp(title, LW_TITLE_BYTES, "systemd-oomd") == 0;
}

static __always_inline bool sent_by_a_process(struct kernel_siginfo* info) {
  const __u64 address = address_of(info);
  if (address <= NO_INFO_FROM_KERNEL) return address == NO_INFO_FROM_USER;
  const int code = BPF_CORE_READ(info, si_code);
  enum { CODE_KILL = 0, CODE_QUEUE = -1, CODE_TKILL = -6 };
  return code == CODE_KILL || code == CODE_QUEUE || code == CODE_TKILL;
}

// SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV and SIGSYS. A timer's signal comes in whichever thread is running.
static __always_inline bool is_fault(int signal) {
  return signal == 4 || signal == 5 || signal == 7 || signal == 8 || signal == 11 || signal == 31;
}

SEC("tp_btf/signal_generate")
int BPF_PROG(on_signal, int signal, struct kernel_siginfo* info, struct task_struct* target) {
  if (signal == SIGNAL_KILL && address_of(info) == NO_INFO_FROM_KERNEL)
    killed_by_kernel[(__u32)target->pid % KILLS_REMEMBERED] = address_of(target);
  const bool from_process = sent_by_a_process(info);
  if (from_process && (signal == SIGNAL_KILL || signal == SIGNAL_TERMINATE) && is_oom_daemon()) {
    report_memory_kill(address_of(target), true);
  }

  struct watched_process* process = find_process(target->tgid);
  if (!process) return 0;
  if (signal == SIGNAL_BUS && !from_process && target->tgid == current_tgid()) after_bus_error(process, info);
  // A handler that raises its signal again, and whatever comes after the fatal one, are not the cause.
  const bool raised_again = target->tgid == current_tgid() && process->sender.signal == signal;
  const bool already_dying = (target->signal->flags & GROUP_IS_EXITING) &&
                             (target->signal->group_exit_code & STATUS_SIGNAL_MASK) == process->sender.signal;
  if (already_dying) return 0;
  const bool is_own_doing = target->tgid == current_tgid() && (from_process || is_fault(signal));
  // A handler of another's signal runs in any thread.
  if (!raised_again || process->signalling_tid) process->signalling_tid = is_own_doing ? current_tid() : 0;
  if (raised_again) return 0;
  process->sender = (struct lw_sender){.signal = signal};
  if (!from_process) return 0;
  struct task_struct* sender = (void*)bpf_get_current_task();
  process->sender.pid = visible_pid(sender);
  // Its title is only what it calls itself.
  const void* program = BPF_CORE_READ(sender, mm, exe_file, f_path.dentry, d_name.name);
  bpf_probe_read_kernel_str(process->sender.program, sizeof process->sender.program, program);
  return 0;
}
