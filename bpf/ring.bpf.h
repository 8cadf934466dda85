// The way out to user space, and the count of what did not get through.
#pragma once

#include "state.bpf.h"

#include "stack_records.h"  // after vmlinux.h

struct ring {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 1 << 16);  // a page, however large pages are; the agent sets the real size
} own_ring SEC(".maps");

// A service keeps its own ring small, and puts a larger one here while there are runs.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
  __uint(max_entries, 1);
  __type(key, __u32);
  __array(values, struct ring);
} larger_ring SEC(".maps");

static __always_inline void* current_ring(void) {
  static const __u32 only = 0;  // not on the stack, which is nearly full on 6.1
  return bpf_map_lookup_elem(&larger_ring, &only) ?: &own_ring;
}

// How full the ring is, in sixteenths and rounded down.
static __always_inline __u64 fill_of(void* ring) {
  return 16 * bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) / bpf_ringbuf_query(ring, BPF_RB_RING_SIZE);
}

VERIFIED_ONCE int is_ring_below(__u32 sixteenths) { return fill_of(current_ring()) < sixteenths; }

enum { FDS_PER_CHUNK = 64 };

// Room for records too large for the stack. It is per thread, not per CPU: a uprobe can be preempted.
struct thread_scratch {
  union {
    struct lw_boundary boundary;
    struct lw_program program;
    struct lw_file file;
    struct lw_container_request request;
  };
  union {
    struct lw_handle_seen handle;
    struct lw_zombies zombies;
    struct lw_code_mapped code;
  };
  __u64 words[FDS_PER_CHUNK];  // a stretch of a descriptor table, or of an environment's pointers
  __u64* copied_from;
  __u64 chunks_left;  // to be scanned, in the group before next_group
  __u32 next_group;

  // The state of the loop in hand. Kept here, the verifier need not follow it through each round.
  __u64 cursor;
  union {
    __u64 mount;
    __u64 list_head;
  };
  __u32 filled;
  char path[LW_MAX_PATH + LW_MAX_NAME];
};
_Static_assert(sizeof(struct thread_scratch) < 7900, "recent kernels give task storage at most 8 KiB");

struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct thread_scratch);
} scratches SEC(".maps");

__u64 lost_outside_runs;

VERIFIED_ONCE int count_loss(__u32 run_key, __u32 loss) {
  struct lw_run* run = bpf_map_lookup_elem(&runs, &run_key);
  if (!run) {
    __sync_fetch_and_add(&lost_outside_runs, 1);
  } else if (loss < LW_LOSS_COUNT) {
    __sync_fetch_and_add(&run->lost[loss], 1);
  }
  return 0;
}

// For when the kernel has no memory to give a thread its own, which is when records matter most.
struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct thread_scratch);
} spare_scratch SEC(".maps");

static __always_inline struct thread_scratch* find_scratch(__u64 flags) {
  const __u32 first = 0;
  struct thread_scratch* own = bpf_task_storage_get(&scratches, bpf_get_current_task_btf(), 0, flags);
  return own ? own : bpf_map_lookup_elem(&spare_scratch, &first);
}

// A record is begun with the first and continued with the second, so that it stays in one place.
static __always_inline struct thread_scratch* make_scratch(void) {
  return find_scratch(BPF_LOCAL_STORAGE_GET_F_CREATE);
}
static __always_inline struct thread_scratch* own_scratch(void) { return find_scratch(0); }

// Stacks are large, and losing one loses no evidence, so they give way first and are not counted.
static __always_inline bool has_room_for_stacks(void) { return is_ring_below(4); }

enum urgency {
  ROUTINE,  // waits for the agent's next tick: a wake-up costs more than the record
  VITAL,    // is never dropped to make room
  URGENT,   // is vital, and wakes the agent
};

// Once the ring is half full, the rest is kept for runs that have written little.
static __always_inline bool is_flooding(void* ring, __u32 run_key, __u64 bytes, bool is_half_full) {
  struct lw_run* run = bpf_map_lookup_elem(&runs, &run_key);
  if (!run) return is_half_full;
  const __u64 ring_bytes = bpf_ringbuf_query(ring, BPF_RB_RING_SIZE);
  // Its backlog has been read, or was in an earlier ring.
  if (run->backlog_from - bpf_ringbuf_query(ring, BPF_RB_CONS_POS) > ring_bytes) {
    run->backlog_from = bpf_ringbuf_query(ring, BPF_RB_PROD_POS);
    run->backlog_bytes = 0;
  }
  run->backlog_bytes += bytes;
  return is_half_full && run->backlog_bytes > ring_bytes / 16;
}

// Returns the flags to write a record with, or 0 if it is dropped.
VERIFIED_ONCE __u64 admit(__u32 run_key, __u64 bytes, __u32 urgency) {
  void* ring = current_ring();
  const __u64 sixteenths = fill_of(ring);
  if (sixteenths == 0) return urgency == URGENT ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
  return urgency == ROUTINE && is_flooding(ring, run_key, bytes, sixteenths >= 8) ? 0 : BPF_RB_FORCE_WAKEUP;
}

static __always_inline void submit(struct lw_header* record, __u64 bytes, enum urgency urgency) {
  const __u64 flags = admit(record->run, bytes, urgency);
  if (!flags || bpf_ringbuf_output(current_ring(), record, bytes, flags))
    count_loss(record->run, flags ? LW_LOSS_RING_FULL : LW_LOSS_FLOOD);
}

static __always_inline struct lw_header header_for(enum lw_type type, struct watched_process* process,
                                                   __u32 tid) {
  return (struct lw_header){bpf_ktime_get_ns(), type, process->run, process->pid, tid};
}

static __always_inline void submit_number(enum lw_type type, struct watched_process* process, __u32 tid,
                                          __u64 value) {
  struct lw_number record = {header_for(type, process, tid), value};
  submit(&record.header, sizeof record, ROUTINE);
}
