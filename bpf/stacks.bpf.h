// Copies the current thread's stack, to be unwound later, and only if a finding needs it.
#pragma once

#include "python.bpf.h"

enum { STACK_SLOTS = 512, STACK_PIECE_BYTES = 1024 };

// A thread gets a stack for each of a burst of opens, and from then on for one a millisecond.
#define OPEN_STACK_COST_NS 1000000
#define OPEN_STACK_BURST_NS (1000 * OPEN_STACK_COST_NS)

// Most descriptors are closed within their test, so an opener's stack waits here, and is sent only
// if its descriptor is still open at a boundary. A newer stack may take its place before that.
struct stack_slot {
  __u64 owner;
  __u32 busy;
  __u32 native_bytes;
  struct lw_stack stack;
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, STACK_SLOTS);
  __type(key, __u32);
  __type(value, struct stack_slot);
} stack_slots SEC(".maps");

static __always_inline __u64 slot_owner(__u32 tgid, int fd) { return (__u64)tgid << 32 | (__u32)fd; }

static __always_inline struct stack_slot* slot_for(__u32 tgid, int fd) {
  const __u32 index = (tgid * 61 + fd) % STACK_SLOTS;
  return bpf_map_lookup_elem(&stack_slots, &index);
}

// In pieces that end on their own boundaries: one read that passes the top of the stack fails whole.
static long copy_stack_piece(__u32 round, struct stack_slot** state) {
  struct stack_slot* slot = *state;
  __u64 filled = slot->native_bytes;
  const __u64 from = slot->stack.registers.stack + filled;
  const __u64 bytes = STACK_PIECE_BYTES - from % STACK_PIECE_BYTES;
  barrier_var(filled);
  if (filled > LW_STACK_BYTES - STACK_PIECE_BYTES) return 1;
  if (!copy_user(slot->stack.native + filled, STACK_PIECE_BYTES, from, bytes)) return 1;
  slot->native_bytes = filled + bytes;
  return 0;
}

VERIFIED_ONCE int take_stack(int fd) {
  struct watched_process* process = find_process(current_tgid());
  struct stack_slot* slot = slot_for(current_tgid(), fd);
  if (!process || !slot || __sync_lock_test_and_set(&slot->busy, 1)) return 0;
  slot->owner = slot_owner(current_tgid(), fd);
  slot->stack.fd = fd;
  slot->stack.taken_ns = bpf_ktime_get_ns();
  slot->stack.registers = unwinding_registers(user_registers(bpf_get_current_task_btf()));
  slot->native_bytes = 0;
  struct stack_slot* state = slot;
  bpf_loop(LW_STACK_BYTES / STACK_PIECE_BYTES, copy_stack_piece, &state, 0);
  take_python_frames(process, &slot->stack);
  __sync_lock_test_and_set(&slot->busy, 0);
  return 0;
}

VERIFIED_ONCE int send_stack(__u32 tgid, int fd, __u32 tid) {
  struct watched_process* process = find_process(tgid);
  struct stack_slot* slot = slot_for(tgid, fd);
  if (!process || !slot || __sync_lock_test_and_set(&slot->busy, 1)) return 0;
  __u64 bytes = slot->native_bytes;
  barrier_var(bytes);
  if (slot->owner == slot_owner(tgid, fd) && bytes <= LW_STACK_BYTES && has_room_for_stacks()) {
    slot->owner = 0;
    slot->stack.header = header_for(LW_STACK, process, tid);
    submit(&slot->stack.header, offsetof(struct lw_stack, native) + bytes, VITAL);
  }
  __sync_lock_test_and_set(&slot->busy, 0);
  return 0;
}

static __always_inline void send_stack_of_growth(__u32 tid) {
  if (!has_room_for_stacks()) return;
  take_stack(LW_STACK_OF_MEMORY);
  send_stack(current_tgid(), LW_STACK_OF_MEMORY, tid);
}

// Reading the clock is the dearest part of an open, so a thread that was refused asks again a jiffy later.
static __always_inline bool earns_open_stack(struct watched_thread* thread) {
  const __u64 jiffy = bpf_jiffies64();
  if (thread->open_stack_refused_at == jiffy) return false;
  if (spend_allowance(&thread->open_stacks_paid_ns, bpf_ktime_get_ns(), OPEN_STACK_COST_NS,
                      OPEN_STACK_BURST_NS))
    return true;
  thread->open_stack_refused_at = jiffy;
  return false;
}

static __always_inline void remember_opener(struct watched_thread* thread, __u32 tgid, int fd) {
  struct stack_slot* slot = slot_for(tgid, fd);
  if (slot && slot->owner == slot_owner(tgid, fd)) slot->owner = 0;  // of an earlier descriptor
  if (thread && earns_open_stack(thread)) take_stack(fd);
}
