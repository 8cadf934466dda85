// Reads how much memory and how many descriptors a process holds, and reports it a step at a time.
#pragma once

#include "descriptor_table.bpf.h"

enum { RSS_FILE, RSS_ANON, RSS_SWAP, RSS_SHMEM, RSS_KINDS };
enum { RLIMIT_OPEN_FILES = 7, MAX_THREADS_SUMMED = 1024 };

// Until Linux 6.1: atomic counters, and in each thread a cache of what it has not added yet.
struct mm_rss_stat___atomic {
  atomic_long_t count[RSS_KINDS];
} __attribute__((preserve_access_index));
struct mm_struct___atomic {
  struct mm_rss_stat___atomic rss_stat;
} __attribute__((preserve_access_index));
struct task_rss_stat___atomic {
  int count[RSS_KINDS];
} __attribute__((preserve_access_index));
struct task_struct___atomic {
  struct task_rss_stat___atomic rss_stat;
} __attribute__((preserve_access_index));

// From 6.2: the cache is in each CPU.
struct mm_struct___percpu {
  struct percpu_counter rss_stat[RSS_KINDS];
} __attribute__((preserve_access_index));

#define HAS_ATOMIC_RSS bpf_core_field_exists(struct mm_struct___atomic, rss_stat)

// Without the caches, so off by some dozens of pages for each thread or CPU.
#define ROUGH_PAGES(mm, kind)                                                                     \
  (HAS_ATOMIC_RSS ? BPF_CORE_READ((struct mm_struct___atomic*)(mm), rss_stat.count[kind].counter) \
                  : BPF_CORE_READ((struct mm_struct___percpu*)(mm), rss_stat[kind].count))

static __always_inline __s64 rough_memory_bytes(struct mm_struct* mm) {
  return (ROUGH_PAGES(mm, RSS_ANON) + ROUGH_PAGES(mm, RSS_SWAP) + ROUGH_PAGES(mm, RSS_SHMEM)) << page_shift;
}

// The same by plain loads, for the hook that runs on every fault. `mm` must be a typed pointer.
static __always_inline __s64 rough_memory_bytes_fast(struct mm_struct* mm) {
  // 6.1's verifier refuses plain loads from these atomics, but its hook fires 64 times less often.
  if (HAS_ATOMIC_RSS) return rough_memory_bytes(mm);
  struct mm_struct___percpu* new = (void*)mm;
  return (new->rss_stat[RSS_ANON].count + new->rss_stat[RSS_SWAP].count + new->rss_stat[RSS_SHMEM].count)
         << page_shift;
}

// Exists only for its addresses: they give each CPU's offset where kallsyms hides __per_cpu_offset.
struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, __u64);
} cpu_anchor SEC(".maps");

struct cache_sum {
  __u64 places[3];  // per-CPU addresses of the three counters; or a list's head and a node in it
  __s64 pages;
};

static long add_cpu_cache(__u32 cpu, struct cache_sum* sum) {
  const __u32 first = 0;
  const __u64 here = address_of(bpf_map_lookup_percpu_elem(&cpu_anchor, &first, cpu));
  if (!here) return 0;
  const __u64 offset = here - (__u64)BPF_CORE_READ((struct bpf_array*)address_of(&cpu_anchor), pptrs[0]);
  for (int i = 0; i < 3; i++) {
    __s32 pages = 0;
    bpf_probe_read_kernel(&pages, sizeof pages, (void*)(sum->places[i] + offset));
    sum->pages += pages;
  }
  return 0;
}

static long add_thread_cache(__u32 round, struct cache_sum* sum) {
  sum->places[1] = next_in_list(sum->places[1]);
  if (!sum->places[1] || sum->places[1] == sum->places[0]) return 1;
  struct task_struct___atomic* task =
      (void*)(sum->places[1] - bpf_core_field_offset(struct task_struct, thread_node));
  sum->pages += BPF_CORE_READ(task, rss_stat.count[RSS_ANON]) +
                BPF_CORE_READ(task, rss_stat.count[RSS_SWAP]) +
                BPF_CORE_READ(task, rss_stat.count[RSS_SHMEM]);
  return 0;
}

VERIFIED_ONCE __s64 cached_memory_bytes(__u64 task_address) {
  struct task_struct* task = (void*)task_address;
  struct cache_sum sum = {};
  // An unknown starting value spares the verifier from counting along.
  bpf_probe_read_kernel(&sum.pages, sizeof sum.pages, &sum.places[0]);
  if (HAS_ATOMIC_RSS) {
    if (!bpf_core_field_exists(struct task_struct___atomic, rss_stat)) return 0;
    sum.places[0] =
        (__u64)BPF_CORE_READ(task, signal) + bpf_core_field_offset(struct signal_struct, thread_head);
    sum.places[1] = sum.places[0];
    bpf_loop(MAX_THREADS_SUMMED, add_thread_cache, &sum, 0);
  } else {
    struct mm_struct___percpu* mm = (void*)BPF_CORE_READ(task, mm);
    sum.places[0] = (__u64)BPF_CORE_READ(mm, rss_stat[RSS_ANON].counters);
    sum.places[1] = (__u64)BPF_CORE_READ(mm, rss_stat[RSS_SWAP].counters);
    sum.places[2] = (__u64)BPF_CORE_READ(mm, rss_stat[RSS_SHMEM].counters);
    bpf_loop(possible_cpus, add_cpu_cache, &sum, 0);
  }
  return sum.pages << page_shift;
}

static __always_inline __s64 at_least_zero(__s64 bytes) { return bytes < 0 ? 0 : bytes; }

static __always_inline void follow_memory(struct watched_process* process, __s64 bytes) {
  if (bytes > process->levels.peak_bytes) process->levels.peak_bytes = bytes;
  if (bytes < process->levels.inherited_bytes) process->levels.inherited_bytes = bytes;
}

static __always_inline void set_handles(struct watched_process* process, __s32 handles) {
  process->levels.handles = handles;
  if (handles < process->levels.inherited_handles) process->levels.inherited_handles = handles;
}

// Replaces the running estimates with the kernel's own figures.
VERIFIED_ONCE int measure_exactly(__u64 task_address) {
  struct task_struct* task = (void*)task_address;
  struct watched_process* process = find_process(BPF_CORE_READ(task, tgid));
  if (!process) return 0;
  set_handles(process, count_open_files(task_address));
  process->levels.handle_limit = BPF_CORE_READ(task, signal, rlim[RLIMIT_OPEN_FILES].rlim_cur);

  struct mm_struct* mm = BPF_CORE_READ(task, mm);
  if (!mm || process->borrows_memory) return 0;
  process->counter_error_bytes = cached_memory_bytes(task_address);
  process->levels.memory_bytes = at_least_zero(rough_memory_bytes(mm) + process->counter_error_bytes);
  follow_memory(process, process->levels.memory_bytes);
  process->levels.shmem_bytes = ROUGH_PAGES(mm, RSS_SHMEM) << page_shift;
  return 0;
}

static __always_inline void set_run_share(struct watched_process* process, __s64 bytes, __s32 handles) {
  struct lw_run* run = bpf_map_lookup_elem(&runs, &process->run);
  if (!run) return;
  __sync_fetch_and_add(&run->memory_bytes, bytes - __sync_lock_test_and_set(&process->counted_bytes, bytes));
  __sync_fetch_and_add(&run->handles, handles - __sync_lock_test_and_set(&process->counted_handles, handles));
}

// Copies the levels into a record, and begins the next step from them.
static __always_inline void take_levels(struct watched_process* process, struct lw_levels* levels) {
  *levels = process->levels;
  process->levels.peak_bytes = process->reported_bytes = levels->memory_bytes;
  process->reported_handles = levels->handles;
  set_run_share(process, levels->memory_bytes - levels->inherited_bytes,
                levels->handles - levels->inherited_handles);
}

// Called whenever the current process has moved a step.
VERIFIED_ONCE int report_levels(void) {
  struct watched_process* process = find_process(current_tgid());
  if (!process) return 0;
  struct lw_levels_moved record = {header_for(LW_LEVELS, process, current_tid())};
  take_levels(process, &record.levels);
  submit(&record.header, sizeof record, ROUTINE);
  return 0;
}
