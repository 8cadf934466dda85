// Decides which processes are watched. A process belongs to a run by descent, until it becomes a container.
#pragma once

#include "cgroups.bpf.h"
#include "handles.bpf.h"
#include "variables.bpf.h"

static __always_inline struct watched_thread* tag_thread(struct task_struct* task, __u32 run) {
  struct watched_thread* thread = bpf_task_storage_get(&threads, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
  if (!thread) {
    count_loss(run, LW_LOSS_NO_KERNEL_MEMORY);
  } else if (!thread->watched) {
    *thread = (struct watched_thread){.watched = true,
                                      .tid = visible_tid(task),
                                      .minor_faults = task->min_flt,
                                      .major_faults = task->maj_flt};
  }
  return thread;
}

static const struct watched_process empty_process;

static __always_inline struct watched_process* tag_process(struct task_struct* task, __u32 run) {
  const __u32 tgid = task->tgid;
  bpf_map_update_elem(&processes, &tgid, &empty_process, BPF_ANY);
  struct watched_process* process = find_process(tgid);
  if (!process) {
    count_loss(run, LW_LOSS_PROCESS_TABLE_FULL);
    return NULL;
  }
  process->run = run;
  process->pid = visible_pid(task);
  process->borrows_memory = task->mm == task->real_parent->mm;
  measure_exactly(address_of(task));
  return process;
}

static __always_inline void untag_process(struct watched_process* process, __u32 tgid) {
  set_run_share(process, 0, 0);
  forget_handles(process, tgid);
  bpf_map_delete_elem(&processes, &tgid);
}

static __always_inline void inherit_levels(struct watched_process* process) {
  process->levels.inherited_bytes = process->levels.memory_bytes;
  process->levels.inherited_handles = process->levels.handles;
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct* parent, struct task_struct* child) {
  struct watched_process* creator = find_process(parent->tgid);
  struct watched_thread* thread = creator ? tag_thread(child, creator->run) : NULL;
  if (!creator || !thread) return 0;
  thread->runnable_ns = bpf_ktime_get_ns();
  if (child->tgid == parent->tgid) {
    submit_number(LW_THREAD_STARTED, creator, thread->tid, visible_tid(parent));
    return 0;
  }

  struct watched_process* process = tag_process(child, creator->run);
  if (!process) return 0;
  process->descends_from_test_host = creator->boundary_ns || creator->descends_from_test_host;
  inherit_levels(process);
  struct lw_forked record = {.header = header_for(LW_FORKED, process, process->pid),
                             .born_ns = child->start_boottime,
                             .parent_pid = creator->pid,
                             .parent_tid = visible_tid(parent)};
  take_levels(process, &record.levels);
  submit(&record.header, sizeof record, VITAL);
  return 0;
}

__u64 exec_wakeups_paid_ns;

// A runner must be noticed before its first test. But waking the agent costs more than all else in an exec.
static __always_inline enum urgency urgency_outside_runs(__u64 now_ns) {
  return spend_allowance(&exec_wakeups_paid_ns, now_ns, LW_EXEC_WAKEUP_COST_NS, LW_EXEC_WAKEUP_BURST_NS)
             ? URGENT
             : VITAL;
}

// Sends what a process is running. Only its own thread can read the arguments.
VERIFIED_ONCE int report_program(__u64 task_address, __u32 type, __u32 found) {
  struct task_struct* task = (void*)task_address;
  struct watched_process* process = find_process(BPF_CORE_READ(task, tgid));
  const __u32 run = process ? process->run : 0;
  // A process of no run is not given room of its own, for this one record.
  struct thread_scratch* scratch = process ? make_scratch() : own_scratch();
  if (!scratch) return 0;

  struct lw_program* record = &scratch->program;
  const __u32 pid = visible_pid(task);
  if (!pid) return 0;
  record->header = (struct lw_header){bpf_ktime_get_ns(), type, run, pid, pid};
  if (process) take_levels(process, &record->levels);
  struct mm_struct* mm = BPF_CORE_READ(task, mm);
  struct file* program = BPF_CORE_READ(mm, exe_file);
  record->born_ns = BPF_CORE_READ(task, group_leader, start_boottime);
  record->inode = BPF_CORE_READ(program, f_inode, i_ino);
  record->device = BPF_CORE_READ(program, f_inode, i_sb, s_dev);
  record->mount_namespace = BPF_CORE_READ(task, nsproxy, mnt_ns, ns.inum);
  record->parent_pid = visible_pid(BPF_CORE_READ(task, real_parent));
  record->uid = BPF_CORE_READ(task, real_cred, uid.val);
  record->found = found;
  BPF_CORE_READ_INTO(&record->title, task, comm);
  read_container_cgroup(task, record->cgroup);

  __u64 path_bytes = read_path((__u64)program);
  barrier_var(path_bytes);
  if (path_bytes > LW_MAX_PATH) return 0;
  record->path_bytes = path_bytes;
  bpf_probe_read_kernel(record->text, path_bytes, scratch->path);

  const __u64 arguments = BPF_CORE_READ(mm, arg_start);
  __u64 argument_bytes = task_address == bpf_get_current_task() ? BPF_CORE_READ(mm, arg_end) - arguments : 0;
  barrier_var(argument_bytes);
  if (argument_bytes > LW_MAX_ARGUMENTS) argument_bytes = LW_MAX_ARGUMENTS;
  if (bpf_probe_read_user(record->text + path_bytes, argument_bytes, (void*)arguments)) argument_bytes = 0;
  record->argument_bytes = argument_bytes;

  __u64 text_bytes = path_bytes + argument_bytes;
  if (process && type == LW_EXECUTED) text_bytes = append_variables(text_bytes);
  barrier_var(text_bytes);
  if (text_bytes > sizeof record->text) return 0;
  const __u64 bytes = offsetof(struct lw_program, text) + text_bytes;
  submit(&record->header, bytes,
         found     ? URGENT
         : process ? VITAL
                   : urgency_outside_runs(record->header.time_ns));
  return 0;
}

// Podman's containers descend from whoever starts them. A test's is counted as a whole, as Docker's are.
static __always_inline void release_to_container(struct task_struct* task, struct watched_process* process) {
  struct lw_header record = header_for(LW_LEFT_RUN, process, process->pid);
  submit(&record, sizeof record, VITAL);
  untag_process(process, task->tgid);
  struct watched_thread* thread = find_thread(task);
  if (thread) thread->watched = false;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct* task) {
  struct watched_process* process = find_process(task->tgid);
  if (process && process->descends_from_test_host && leads_a_container()) {
    release_to_container(task, process);
    process = NULL;
  }
  if (process) {
    process->borrows_memory = process->has_test_threads = process->has_pytest_adapter = false;
    process->replaced_test_host = process->boundary_ns != 0;
    process->levels.inherited_bytes = process->levels.peak_bytes = process->levels.memory_bytes = 0;
    process->unsampled_bytes = process->brk = 0;
    measure_exactly(bpf_get_current_task());
    struct watched_thread* thread = find_thread(task);
    if (thread) thread->tid = process->pid;  // a thread that executes becomes the leader
    if (thread) thread->unsampled_bytes = 0;
  }
  if (process || discovering) report_program(bpf_get_current_task(), LW_EXECUTED, false);
  return 0;
}

SEC("tp_btf/task_rename")
int BPF_PROG(on_rename, struct task_struct* task, const char* title) {
  struct watched_process* process = find_process(task->tgid);
  if (!process) return 0;
  struct lw_renamed record = {header_for(LW_RENAMED, process, visible_tid(task))};
  bpf_probe_read_kernel_str(record.title, sizeof record.title, title);
  submit(&record.header, sizeof record, ROUTINE);
  return 0;
}

__u32 runs_found;

// Starts a run at the current process. Waiting for the agent to do it would miss the first tests.
static __always_inline struct watched_process* found_run(void) {
  struct task_struct* task = bpf_get_current_task_btf();
  const bool let_go_before = bpf_task_storage_get(&threads, task, 0, 0);
  if (!discovering || let_go_before || !visible_pid(task)) return NULL;

  const __u32 key = LW_FIRST_FOUND_RUN | __sync_fetch_and_add(&runs_found, 1);
  const struct lw_run run = {};
  if (bpf_map_update_elem(&runs, &key, &run, BPF_NOEXIST)) {
    count_loss(key, LW_LOSS_PROCESS_TABLE_FULL);
    return NULL;
  }
  tag_thread(task, key);
  struct watched_process* process = tag_process(task, key);
  report_program(bpf_get_current_task(), LW_ADOPTED, true);
  return process;
}
