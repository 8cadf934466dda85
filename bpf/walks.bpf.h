// Iterators that the agent runs over every task. Unlike reading /proc, they never wait on a process.
#pragma once

#include "tagging.bpf.h"

enum { MAX_ANCESTRY = 64, TASK_EXITING = 0x4, TASK_FORKED_ONLY = 0x40 };

// The arguments of the next walk.
__u32 walk_run;
__u32 walk_root_pid;
__u32 walk_root_uid;    // the root must be this user's, unless it is 0
__u32 walk_takes_root;  // even from another run

struct ancestry {
  struct task_struct* task;
  bool reached_root;
};

static long climb_ancestry(__u32 round, struct ancestry* ancestry) {
  struct task_struct* task = ancestry->task;
  const __u32 pid = visible_pid(task);
  const bool owned = !walk_root_uid || BPF_CORE_READ(task, real_cred, euid.val) == walk_root_uid;
  ancestry->reached_root = pid == walk_root_pid && owned;
  ancestry->task = BPF_CORE_READ(task, real_parent);
  return ancestry->reached_root || !pid;
}

// Tags walk_root_pid and its descendants, but for those that have a run already.
SEC("iter/task")
int walk_adopt(struct bpf_iter__task* context) {
  struct task_struct* task = context->task;
  if (!task || !task->mm || (task->flags & TASK_EXITING)) return 0;
  struct ancestry ancestry = {(void*)address_of(task)};
  bpf_loop(MAX_ANCESTRY, climb_ancestry, &ancestry, 0);
  if (!ancestry.reached_root) return 0;

  const bool is_root = visible_pid(task) == walk_root_pid;
  struct watched_process* process = find_process(task->tgid);
  if (process && process->run != walk_run) {
    if (!is_root || !walk_takes_root) return 0;
    untag_process(process, task->tgid);
    process = NULL;
  }
  tag_thread(task, walk_run);
  if (process) return 0;
  process = tag_process(task, walk_run);
  if (!process) return 0;
  if (task->flags & TASK_FORKED_ONLY) inherit_levels(process);
  report_program(address_of(task), LW_ADOPTED, false);
  return 0;
}

// Lets go of every process whose run is no longer in the `runs` map.
SEC("iter/task")
int walk_release(struct bpf_iter__task* context) {
  struct task_struct* task = context->task;
  if (!task) return 0;
  struct watched_process* process = find_process(task->tgid);
  if (process && bpf_map_lookup_elem(&runs, &process->run)) return 0;
  if (process) untag_process(process, task->tgid);
  struct watched_thread* thread = find_thread(task);
  if (thread) thread->watched = false;
  return 0;
}

static __always_inline void fill_census_row(struct task_struct* task, struct lw_census_row* row) {
  struct watched_process* process = find_process(BPF_CORE_READ(task, tgid));
  struct task_struct* leader = BPF_CORE_READ(task, group_leader);
  struct mm_struct* mm = BPF_CORE_READ(task, mm);
  if (process) {
    row->run = process->run;
    row->usage = process->usage;
  }
  if (mm != BPF_CORE_READ(task, real_parent, mm)) row->memory_bytes = rough_memory_bytes(mm);
  row->born_ns = BPF_CORE_READ(leader, start_boottime);
  row->pid = visible_tid(leader);
  row->parent_pid = visible_pid(BPF_CORE_READ(task, real_parent));
  row->uid = BPF_CORE_READ(task, real_cred, uid.val);
  row->threads = BPF_CORE_READ(task, signal, nr_threads);
  row->forked_only = (BPF_CORE_READ(leader, flags) & TASK_FORKED_ONLY) != 0;
  BPF_CORE_READ_INTO(&row->title, leader, comm);
  bpf_probe_read_kernel_str(row->program, sizeof row->program,
                            BPF_CORE_READ(mm, exe_file, f_path.dentry, d_name.name));
  read_container_cgroup(task, row->cgroup);
}

SEC("iter/task")
int walk_census(struct bpf_iter__task* context) {
  struct task_struct* task = context->task;
  if (!task || task->pid != task->tgid || !task->mm) return 0;
  struct lw_census_row row = {};
  fill_census_row(task, &row);
  // A busy thread may not be switched out, and so not flushed, for a long time.
  struct watched_thread* thread = find_thread(task);
  const __u64 on_cpu_ns = thread ? thread->on_cpu_ns : 0;
  if (thread && on_cpu_ns) {
    row.usage.cpu_ns += bpf_ktime_get_ns() - on_cpu_ns;
    row.usage.minor_faults += task->min_flt - thread->minor_faults;
  }
  bpf_seq_write(context->meta->seq, &row, sizeof row);
  return 0;
}
