// Follows descriptors. The kernel's table is the truth: at each boundary it is compared with a
// shadow of it. System calls only stamp the shadow, to add who opened a descriptor, and to show
// a close and an open that reused both the number and the struct file.
#pragma once

#include "describe.bpf.h"
#include "guards.bpf.h"
#include "stacks.bpf.h"

// A shadow slot holds one of these, or the address of the file that the agent was told of.
enum { SLOT_CLOSED, SLOT_FRESH, SLOT_REDIRECTED };

struct chunk_key {
  __u32 tgid;
  __u32 index;
};

struct shadow_chunk {
  __u64 files[FDS_PER_CHUNK];
  __u32 openers[FDS_PER_CHUNK];
};

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, 16384);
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
  if (chunk) return chunk;
  const struct chunk_key key = {tgid, index};
  bpf_map_update_elem(&shadows, &key, &empty_chunk, BPF_NOEXIST);
  if (index >= process->handle_chunks) process->handle_chunks = index + 1;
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
  bpf_loop(process->handle_chunks, forget_chunk, &tgid, 0);
}

struct chunk_scan {
  struct watched_process* process;
  struct thread_scratch* scratch;
  struct shadow_chunk* chunk;
  __u32 tgid;
  __u32 first_fd;
};

// Brings one slot of the shadow in line with scratch->files. Calls nest 7 deep by the end of
// the path walk, and older kernels allow only 8.
static long reconcile_slot(__u32 index, struct chunk_scan* scan) {
  const __u32 slot = index % FDS_PER_CHUNK;
  __u64* copy = &scan->scratch->files[slot];
  const __u64 was = scan->chunk->files[slot];
  if (was == *copy) return 0;
  // Other threads go on opening and closing while earlier slots are reported, so the copy may be stale.
  bpf_probe_read_kernel(copy, sizeof *copy, scan->scratch->copied_from + slot);
  const __u64 file = *copy;
  if (was == file) return 0;
  scan->chunk->files[slot] = file;
  if (was == SLOT_REDIRECTED && file) return 0;
  if (was > SLOT_FRESH) submit_number(LW_HANDLE_GONE, scan->process, 0, scan->first_fd + slot);
  if (!file) return 0;
  struct lw_handle_seen* record = &scan->scratch->handle;
  record->header =
      header_for(LW_HANDLE_SEEN, scan->process, was == SLOT_FRESH ? scan->chunk->openers[slot] : 0);
  record->fd = scan->first_fd + slot;
  if (was == SLOT_FRESH) send_stack(scan->tgid, record->fd, record->header.tid);
  submit_file(file);
  return 0;
}

struct table_scan {
  struct watched_process* process;
  struct thread_scratch* scratch;
  __u64* files;
  __u64* open_bits;
  __u32 tgid;
};

static long scan_chunk(__u32 index, struct table_scan* table) {
  __u64 open_bits = 0;
  bpf_probe_read_kernel(&open_bits, sizeof open_bits, table->open_bits + index);
  struct shadow_chunk* chunk =
      open_bits ? make_chunk(table->process, table->tgid, index) : find_chunk(table->tgid, index);
  struct thread_scratch* scratch = table->scratch;
  if (!chunk) return 0;
  scratch->copied_from = table->files + index * FDS_PER_CHUNK;
  if (bpf_probe_read_kernel(scratch->files, sizeof scratch->files, scratch->copied_from)) return 0;

  __u64 difference = 0;
#pragma unroll
  for (int slot = 0; slot < FDS_PER_CHUNK; slot++) {
    difference |= chunk->files[slot] ^ scratch->files[slot];
    barrier_var(difference);  // or the compiler loads all 128 words first, and runs out of stack
  }
  struct chunk_scan scan = {table->process, scratch, chunk, table->tgid, index * FDS_PER_CHUNK};
  if (difference) bpf_loop(FDS_PER_CHUNK, reconcile_slot, &scan, 0);
  return 0;
}

// Reports each descriptor that has come or gone since the last scan.
VERIFIED_ONCE int scan_handles(__u64 task_address) {
  struct task_struct* task = (void*)task_address;
  struct fdtable* table = BPF_CORE_READ(task, files, fdt);
  const __u32 tgid = BPF_CORE_READ(task, tgid);
  struct table_scan scan = {find_process(tgid), own_scratch(), (__u64*)BPF_CORE_READ(table, fd),
                            (__u64*)BPF_CORE_READ(table, open_fds), tgid};
  if (scan.process && scan.scratch)
    bpf_loop(BPF_CORE_READ(table, max_fds) / FDS_PER_CHUNK, scan_chunk, &scan, 0);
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

static __always_inline void set_slot(struct watched_process* process, struct shadow_chunk* chunk, __u32 fd,
                                     __u64 state) {
  __u64* file = &chunk->files[fd % FDS_PER_CHUNK];
  if (*file > SLOT_FRESH) submit_number(LW_HANDLE_GONE, process, 0, fd);
  *file = state;
}

static __always_inline void note_open(struct watched_process* process, __u32 fd) {
  __sync_fetch_and_add(&process->usage.handles_opened, 1);
  add_handles(process, 1);
  struct shadow_chunk* chunk =
      process->boundary_ns ? make_chunk(process, current_tgid(), fd / FDS_PER_CHUNK) : NULL;
  if (!chunk) return;
  struct watched_thread* thread = find_thread(bpf_get_current_task_btf());
  chunk->openers[fd % FDS_PER_CHUNK] = thread ? thread->tid : 0;
  set_slot(process, chunk, fd, SLOT_FRESH);
  remember_opener(fd);
}

static __always_inline void note_close(struct watched_process* process, __u32 fd) {
  __sync_fetch_and_add(&process->usage.handles_closed, 1);
  add_handles(process, -1);
  struct shadow_chunk* chunk = process->boundary_ns ? find_chunk(current_tgid(), fd / FDS_PER_CHUNK) : NULL;
  if (!chunk) return;
  // Another thread may have opened and stamped this number since the close.
  if (chunk->files[fd % FDS_PER_CHUNK] == SLOT_FRESH && own_file(fd)) return;
  set_slot(process, chunk, fd, SLOT_CLOSED);
}

// dup2 over an open descriptor acquires nothing: the descriptor keeps its owner.
static __always_inline bool note_redirect(struct watched_process* process, __u32 fd) {
  if (!process->boundary_ns) return fd <= 2;
  struct shadow_chunk* chunk = find_chunk(current_tgid(), fd / FDS_PER_CHUNK);
  if (!chunk) return false;
  __u64* file = &chunk->files[fd % FDS_PER_CHUNK];
  if (*file > SLOT_FRESH) *file = SLOT_REDIRECTED;
  return *file != SLOT_CLOSED;
}

static __always_inline void note_range_closed(struct watched_process* process) {
  const __s32 before = process->levels.handles;
  measure_exactly(bpf_get_current_task());
  const __s32 closed = before - process->levels.handles;
  if (closed > 0) __sync_fetch_and_add(&process->usage.handles_closed, closed);
  if (process->boundary_ns) scan_handles(bpf_get_current_task());
}
