// What the probes remember of watched processes and threads, and how they find it.
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "records.h"

// A global function is verified once per program, however often it is called. It takes only numbers.
#define VERIFIED_ONCE __attribute__((noinline))

// Set before loading.
const volatile __u32 agent_pid_namespace;
const volatile __u32 possible_cpus = 1;
const volatile __u32 page_shift = 12;
const volatile __u8 calls[LW_MAX_SYSCALL];

// Set by the agent: report every exec on the host, and start a run wherever pytest starts a test.
__u32 discovering;

enum { SETTLED_GROUPS = 16 };  // of 4,096 descriptors each

struct watched_process {
  __u32 run;
  __u32 pid;
  struct lw_levels levels;
  struct lw_usage usage;
  struct lw_sender sender;
  __u32 signalling_tid;       // its own thread that raised that signal
  __u32 exiting_tid;          // its thread that called exit with a failure
  __s64 counter_error_bytes;  // exact minus approximate memory, at the last exact reading
  __s64 reported_bytes;       // levels.memory_bytes in the last record
  __s64 counted_bytes;        // its part of the run's total
  __s64 unsampled_bytes;      // of the threads that have no account of their own
  __s64 handle_chunks;
  __u64 settled_chunks[SETTLED_GROUPS];
  __s32 reported_handles;
  __s32 counted_handles;
  __u64 brk;
  __u64 boundary_ns;  // 0 until it shows a test; only then are its descriptors followed one by one
  __u64 limit_hit_ns;
  __u64 refused_ns;  // a port, or room on a disk
  __u64 last_peer;   // that it has connected to since its last boundary
  __u32 refused_what;
  __s64 bytes_when_stopped;
  __u32 stopped_in_round;  // see lw_ceilings
  __u32 boundary_tid;
  __u32 releaser;    // the global id of a thread that is part of the way through unmapping
  __u32 chunks_end;  // one past the highest chunk of its shadow table
  __u32 shrinks;     // how often its memory has fallen
  __u32 exited;
  bool borrows_memory;  // a vfork child: the memory is its parent's
  bool has_unplaced_samples;
  bool may_have_zombies;
  bool has_test_threads;
  bool has_pytest_adapter;
  bool descends_from_test_host;
  bool replaced_test_host;  // it showed a test, and then executed another program
};

enum { NO_TEST_THREAD, TEST_THREAD_CREATED, TEST_THREAD_NAMED };

struct watched_thread {
  bool watched;  // false once its run is over, which also keeps it from being found again
  bool self_driven;
  bool samples_alone;  // it has been sampled before, and so has its own unsampled_bytes
  __u8 test_stage;
  __u32 tid;
  __u32 shrinks_seen;
  __s64 unsampled_bytes;
  __u64 fault_address;
  __u64 on_cpu_ns;
  __u64 runnable_ns;
  __u64 slept_ns;
  __u64 woken_ns;
  __u64 handed_ns;
  __u64 minor_faults;
  __u64 major_faults;
  __u64 open_stacks_paid_ns;
  __u64 open_stack_refused_at;  // in jiffies
  __u64 test_records[2];        // where its runner may keep its name
};

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, LW_MAX_RUNS);
  __type(key, __u32);
  __type(value, struct lw_run);
} runs SEC(".maps");

// By global thread-group id, which survives an exec from any thread.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, LW_MAX_PROCESSES);
  __type(key, __u32);
  __type(value, struct watched_process);
} processes SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct watched_thread);
} threads SEC(".maps");

static __always_inline struct watched_process* find_process(__u32 tgid) {
  return bpf_map_lookup_elem(&processes, &tgid);
}

static __always_inline __u64 user_word(__u64 address) {
  __u64 word = 0;
  bpf_probe_read_user(&word, sizeof word, (void*)address);
  return word;
}

static __always_inline __u64 kernel_word(const void* address) {
  __u64 word = 0;
  bpf_probe_read_kernel(&word, sizeof word, address);
  return word;
}

// A rate limit that allows a burst. `paid_ns` is the time until which the allowance has been spent.
static __always_inline bool spend_allowance(__u64* paid_ns, __u64 now_ns, __u64 cost_ns, __u64 burst_ns) {
  const __u64 until_ns = *paid_ns;
  if (until_ns > now_ns + burst_ns) return false;
  *paid_ns = (until_ns > now_ns ? until_ns : now_ns) + cost_ns;
  return true;
}

static __always_inline __u32 current_tgid(void) { return bpf_get_current_pid_tgid() >> 32; }

static __always_inline struct watched_thread* find_thread(struct task_struct* task) {
  struct watched_thread* thread = bpf_task_storage_get(&threads, task, 0, 0);
  return thread && thread->watched ? thread : NULL;
}

// The verifier will not pass a typed pointer to a global function, nor do sums on it.
static __always_inline __u64 address_of(const void* pointer) { return kernel_word(&pointer); }

static __always_inline __u64 next_in_list(__u64 node) {
  return (__u64)BPF_CORE_READ((struct list_head*)node, next);
}

// A struct pid as the agent's namespace numbers it, or 0 if it cannot be seen from there.
VERIFIED_ONCE __u32 visible_number(__u64 pid_address) {
  struct pid* pid = (void*)pid_address;
  const __u32 deepest = BPF_CORE_READ(pid, level);
  for (__u32 level = 0; level < 8 && level <= deepest; level++) {
    struct upid* number =
        (void*)pid + bpf_core_field_offset(struct pid, numbers) + level * bpf_core_type_size(struct upid);
    if (BPF_CORE_READ(number, ns, ns.inum) == agent_pid_namespace) return BPF_CORE_READ(number, nr);
  }
  return 0;
}

static __always_inline __u32 visible_tid(struct task_struct* task) {
  return visible_number((__u64)BPF_CORE_READ(task, thread_pid));
}

static __always_inline __u32 visible_pid(struct task_struct* task) {
  return visible_number((__u64)BPF_CORE_READ(task, group_leader, thread_pid));
}

static __always_inline __u32 current_tid(void) { return visible_tid((void*)bpf_get_current_task()); }
