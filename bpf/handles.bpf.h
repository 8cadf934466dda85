// Follows descriptors. The kernel's table is the truth: at each boundary it is compared with a
// shadow of it. System calls only stamp the shadow, to add who opened a descriptor, and to show
// a close and an open that reused both the number and the struct file.
//
// Other threads go on opening and closing during a scan, so a slot is one word and changes atomically.
// Whoever takes a slot out of a state that the agent knows of tells it so.
#pragma once

#include "describe.bpf.h"
#include "guards.bpf.h"
#include "stacks.bpf.h"

// A shadow slot holds one of these, or the address of the file that the agent was told of.
#define SLOT_CLOSED 0
#define SLOT_OPENED_BY(tid) (1ull << 32 | (tid))
#define SLOT_REDIRECTED (2ull << 32)

static __always_inline bool is_fresh(__u64 slot) { return slot >> 32 == 1; }
static __always_inline bool is_known(__u64 slot) { return slot >= SLOT_REDIRECTED; }

enum { MAX_CHUNKS = 16384, MAX_CHUNKS_OF_RUN = MAX_CHUNKS / 4 };

struct chunk_key {
  __u32 tgid;
  __u32 index;
};

struct shadow_chunk {
  __u64 files[FDS_PER_CHUNK];
};

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, MAX_CHUNKS);
  __type(key, struct chunk_key);
  __type(value, struct shadow_chunk);
} shadows SEC(".maps");

static const struct shadow_chunk empty_chunk;

static __always_inline struct shadow_chunk* find_chunk(__u32 tgid, __u32 index) {
  const struct chunk_key key = {tgid, index};
  return bpf_map_lookup_elem(&shadows, &key);
}

static __always_inline struct shadow_chunk* make_chunk(struct watched_process* process, __u32 tgid,
                                                       __u32 index) {
  struct shadow_chunk* chunk = find_chunk(tgid, index);
  struct lw_run* run = chunk ? NULL : bpf_map_lookup_elem(&runs, &process->run);
  if (!run) return chunk;
  const struct chunk_key key = {tgid, index};
  if (run->handle_chunks < MAX_CHUNKS_OF_RUN &&
      bpf_map_update_elem(&shadows, &key, &empty_chunk, BPF_NOEXIST) == 0) {
    __sync_fetch_and_add(&run->handle_chunks, 1);
    __sync_fetch_and_add(&process->handle_chunks, 1);
    if (index >= process->chunks_end) process->chunks_end = index + 1;
  }
  chunk = find_chunk(tgid, index);
  if (!chunk) count_loss(process->run, LW_LOSS_HANDLE_TABLE_FULL);
  return chunk;
}

static long forget_chunk(__u32 index, __u32* tgid) {
  const struct chunk_key key = {*tgid, index};
  bpf_map_delete_elem(&shadows, &key);
  return 0;
}

static __always_inline void forget_handles(struct watched_process* process, __u32 tgid) {
  if (!process->chunks_end) return;
  bpf_loop(process->chunks_end, forget_chunk, &tgid, 0);
  struct lw_run* run = bpf_map_lookup_elem(&runs, &process->run);
  if (run) __sync_fetch_and_add(&run->handle_chunks, -process->handle_chunks);
}

struct chunk_scan {
  struct watched_process* process;
  struct thread_scratch* scratch;
  struct shadow_chunk* chunk;
  __u32 tgid;
  __u32 first_fd;
};

static __always_inline void report_change(struct chunk_scan* scan, __u32 fd, __u64 was, __u64 file) {
  if (is_known(was)) submit_number(LW_HANDLE_GONE, scan->process, 0, fd);
  if (!file) return;
  struct lw_handle_seen* record = &scan->scratch->handle;
  record->header = header_for(LW_HANDLE_SEEN, scan->process, is_fresh(was) ? (__u32)was : 0);
  record->fd = fd;
  if (is_fresh(was)) send_stack(scan->tgid, fd, record->header.tid);
  submit_file(file);
}

// Brings one slot of the shadow in line with scratch->words. Calls nest 7 deep by the end of
// the path walk, and older kernels allow only 8.
static long reconcile_slot(__u32 index, struct chunk_scan* scan) {
  const __u32 slot = index % FDS_PER_CHUNK;
  __u64* copy = &scan->scratch->words[slot];
  const __u64 was = scan->chunk->files[slot];
  if (was == *copy) return 0;
  // Reporting the earlier slots took time, so the copy may be stale.
  bpf_probe_read_kernel(copy, sizeof *copy, scan->scratch->copied_from + slot);
  const __u64 file = *copy;
  if (was == file) return 0;
  if (was != SLOT_REDIRECTED || !file) report_change(scan, scan->first_fd + slot, was, file);

  // If a close or an open overtook the report, it is taken back.
  const __u64 now = __sync_val_compare_and_swap(&scan->chunk->files[slot], was, file);
  if (file && now != was && now != file)
    submit_number(LW_HANDLE_GONE, scan->process, 0, scan->first_fd + slot);
  return 0;
}

// A chunk that was full at the last scan, and is full now, can have changed only by a close or a dup2. Those
// unsettle it, so it need not be compared. Without this, a suite that leaks would slow down as it went.
VERIFIED_ONCE __u64 chunks_to_scan(__u64 table_address, __u32 tgid, __u32 group) {
  struct fdtable* table = (void*)table_address;
  struct watched_process* process = find_process(tgid);
  if (!process) return 0;
  const __u64 full = full_chunks(table, group);
  __u64 index = group;
  barrier_var(index);
  const __u64 settled =
      index < SETTLED_GROUPS ? __sync_lock_test_and_set(&process->settled_chunks[index], full) : 0;
  const __u64 shadowed = chunks_below(process->chunks_end, group) & chunks_below(chunks_of(table), group);
  return (used_chunks(table_address, group) | shadowed) & ~(settled & full);
}

static __always_inline void unsettle(struct watched_process* process, __u32 fd) {
  __u64 group = fd / FDS_PER_CHUNK / CHUNKS_PER_GROUP;
  barrier_var(group);
  const __u64 chunk = 1ull << fd / FDS_PER_CHUNK % CHUNKS_PER_GROUP;
  if (group < SETTLED_GROUPS && (process->settled_chunks[group] & chunk))
    __sync_fetch_and_and(&process->settled_chunks[group], ~chunk);
}

struct table_scan {
  struct watched_process* process;
  struct thread_scratch* scratch;
  struct fdtable* table;
  __u32 tgid;
};

static __always_inline void scan_chunk(struct table_scan* table, __u32 index) {
  struct fdtable* descriptors = table->table;
  const __u64 open_bits = kernel_word(BPF_CORE_READ(descriptors, open_fds) + index);
  struct shadow_chunk* chunk =
      open_bits ? make_chunk(table->process, table->tgid, index) : find_chunk(table->tgid, index);
  struct thread_scratch* scratch = table->scratch;
  if (!chunk) return;
  scratch->copied_from = (__u64*)BPF_CORE_READ(descriptors, fd) + index * FDS_PER_CHUNK;
  if (bpf_probe_read_kernel(scratch->words, sizeof scratch->words, scratch->copied_from)) return;

  __u64 difference = 0;
#pragma unroll
  for (int slot = 0; slot < FDS_PER_CHUNK; slot++) {
    difference |= chunk->files[slot] ^ scratch->words[slot];
    barrier_var(difference);  // or the compiler loads all 128 words first, and runs out of stack
  }
  struct chunk_scan scan = {table->process, scratch, chunk, table->tgid, index * FDS_PER_CHUNK};
  if (difference) bpf_loop(FDS_PER_CHUNK, reconcile_slot, &scan, 0);
}

// One loop takes both the groups and their chunks, since calls may nest no deeper.
static long step_through_table(__u32 round, struct table_scan* scan) {
  struct thread_scratch* scratch = scan->scratch;
  if (scratch->chunks_left) {
    scan_chunk(scan, (scratch->next_group - 1) * CHUNKS_PER_GROUP + take_lowest_bit(&scratch->chunks_left));
    return 0;
  }
  if (scratch->next_group >= groups_of(scan->table)) return 1;
  scratch->chunks_left = chunks_to_scan((__u64)scan->table, scan->tgid, scratch->next_group++);
  return 0;
}

// Reports each descriptor that has come or gone since the last scan.
VERIFIED_ONCE int scan_handles(__u64 task_address) {
  struct task_struct* task = (void*)task_address;
  struct fdtable* table = BPF_CORE_READ(task, files, fdt);
  const __u32 tgid = BPF_CORE_READ(task, tgid);
  struct table_scan scan = {find_process(tgid), own_scratch(), table, tgid};
  if (!scan.process || !scan.scratch) return 0;
  scan.scratch->chunks_left = scan.scratch->next_group = 0;
  bpf_loop(chunks_of(table) + groups_of(table), step_through_table, &scan, 0);
  return 0;
}

// Between steps the count is an estimate, since descriptors also arrive by calls that we ignore.
static __always_inline void add_handles(struct watched_process* process, __s32 change) {
  const __s32 unreported = (process->levels.handles += change) - process->reported_handles;
  const __s32 step = 8 + (process->reported_handles >> 6);
  if (unreported < step && unreported > -step) return;
  measure_exactly(bpf_get_current_task());
  report_levels();
  if (change > 0) enforce_ceilings(false);
}

// Its record is kept off the callers' stacks: 6.1 allows a chain of calls 512 bytes, and theirs use them all.
VERIFIED_ONCE int report_own_handle_gone(__u32 fd) {
  struct watched_process* process = find_process(current_tgid());
  if (process) submit_number(LW_HANDLE_GONE, process, 0, fd);
  return 0;
}

static __always_inline void note_open(struct watched_process* process, __u32 fd) {
  __sync_fetch_and_add(&process->usage.handles_opened, 1);
  add_handles(process, 1);
  struct task_struct* task = bpf_get_current_task_btf();
  struct shadow_chunk* chunk =
      process->boundary_ns ? make_chunk(process, task->tgid, fd / FDS_PER_CHUNK) : NULL;
  if (!chunk) return;
  struct watched_thread* thread = find_thread(task);
  const __u64 stamp = SLOT_OPENED_BY(thread ? thread->tid : 0);
  if (is_known(__sync_lock_test_and_set(&chunk->files[fd % FDS_PER_CHUNK], stamp)))
    report_own_handle_gone(fd);
  unsettle(process, fd);
  remember_opener(thread, task->tgid, fd);
}

static __always_inline void note_close(struct watched_process* process, __u32 fd) {
  __sync_fetch_and_add(&process->usage.handles_closed, 1);
  add_handles(process, -1);
  struct task_struct* task = bpf_get_current_task_btf();
  struct shadow_chunk* chunk = process->boundary_ns ? find_chunk(task->tgid, fd / FDS_PER_CHUNK) : NULL;
  if (!chunk) return;
  unsettle(process, fd);
  __u64* slot = &chunk->files[fd % FDS_PER_CHUNK];
  const __u64 was = *slot;
  // Another thread may have reused the number since the close. The slot is then its, or the next scan's.
  if (task->signal->nr_threads > 1 && own_file(fd)) return;
  if (__sync_val_compare_and_swap(slot, was, SLOT_CLOSED) == was && is_known(was)) report_own_handle_gone(fd);
}

// dup2 over an open descriptor acquires nothing: the descriptor keeps its owner.
static __always_inline bool note_redirect(struct watched_process* process, __u32 fd) {
  if (!process->boundary_ns) return fd <= 2;
  struct shadow_chunk* chunk = find_chunk(current_tgid(), fd / FDS_PER_CHUNK);
  if (!chunk) return false;
  __u64* slot = &chunk->files[fd % FDS_PER_CHUNK];
  const __u64 was = *slot;
  if (is_known(was)) __sync_val_compare_and_swap(slot, was, SLOT_REDIRECTED);
  unsettle(process, fd);
  return was != SLOT_CLOSED;
}

static __always_inline void note_range_closed(struct watched_process* process) {
  const __s32 before = process->levels.handles;
  measure_exactly(bpf_get_current_task());
  const __s32 closed = before - process->levels.handles;
  if (closed > 0) __sync_fetch_and_add(&process->usage.handles_closed, closed);
  if (process->boundary_ns) scan_handles(bpf_get_current_task());
}
