// Walks the current thread's CPython frames, by a layout that the agent has found for its process.
#pragma once

#include "architecture.bpf.h"
#include "ring.bpf.h"
#include "stack_records.h"

enum { MAX_PYTHON_THREADS = 256, MAX_PYTHON_STEPS = 2 * LW_PYTHON_FRAMES };

// By visible pid. The agent adds to it some time after the exec, so an entry may be stale; that is
// harmless, as a walk stops at whatever is not a code object.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 4096);
  __type(key, __u32);
  __type(value, struct python_layout);
} pythons SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 16384);
  __type(key, __u64);
  __type(value, bool);
} codes_sent SEC(".maps");

static __always_inline __u64 mix(__u64 hash, __u64 value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32);
}

// Returns how many bytes it copied.
static __always_inline __u16 copy_user(char* to, __u64 room, __u64 from, __u64 bytes) {
  barrier_var(bytes);
  if (bytes > room) bytes = room;
  return bpf_probe_read_user(to, bytes, (void*)from) ? 0 : bytes;
}

static __always_inline __u16 copy_python_text(char* to, __u64 room, __u8* width, __u64 string,
                                              const struct python_layout* layout) {
  const __u8 state = user_word(string + PYTHON_STRING_STATE);
  const __u64 text = string + (state & PYTHON_STRING_ASCII ? layout->ascii_text : layout->wide_text);
  *width = state & PYTHON_STRING_COMPACT ? (state >> 2) & 7 : 0;
  return copy_user(to, room, text, user_word(string + PYTHON_OBJECT_LENGTH) * *width);
}

// Names are sent now, since the process may have gone by the time that the agent looks.
VERIFIED_ONCE int send_python_code(__u64 code, __u64 id) {
  struct watched_process* process = find_process(current_tgid());
  const struct python_layout* layout = process ? bpf_map_lookup_elem(&pythons, &process->pid) : NULL;
  if (!process || !layout || user_word(code + PYTHON_OBJECT_TYPE) != layout->code_type_address) return false;
  struct lw_python_code* record =
      has_room_for_stacks() ? bpf_ringbuf_reserve(current_ring(), sizeof *record, 0) : NULL;
  if (!record) return false;

  const __u64 table = user_word(code + layout->code_line_table);
  record->header = header_for(LW_PYTHON_CODE, process, 0);
  record->id = id;
  record->first_line = user_word(code + layout->code_first_line);
  record->minor_version = layout->minor_version;
  record->name_bytes = copy_python_text(record->name, sizeof record->name, &record->name_width,
                                        user_word(code + layout->code_name), layout);
  record->file_bytes = copy_python_text(record->file, sizeof record->file, &record->file_width,
                                        user_word(code + layout->code_file), layout);
  record->line_table_bytes = copy_user(record->line_table, sizeof record->line_table,
                                       table + PYTHON_BYTES_DATA, user_word(table + PYTHON_OBJECT_LENGTH));
  bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
  const bool sent = true;
  bpf_map_update_elem(&codes_sent, &id, &sent, BPF_ANY);
  return true;
}

struct python_walk {
  const struct python_layout* layout;
  struct lw_stack* stack;
  __u64 cursor;  // a thread state, then a frame
  __u64 thread_pointer;
  __u64 image;  // differs for each process and each exec
};

static long seek_own_thread(__u32 round, struct python_walk* walk) {
  if (!walk->cursor) return 1;
  if (walk->thread_pointer - user_word(walk->cursor + walk->layout->thread_id) <= MAX_PTHREAD_GAP) return 1;
  walk->cursor = user_word(walk->cursor + PYTHON_THREAD_NEXT);
  return 0;
}

static long take_python_frame(__u32 round, struct python_walk* walk) {
  const struct python_layout* layout = walk->layout;
  const __u64 frame = walk->cursor;
  if (!frame) return 1;
  walk->cursor = user_word(frame + layout->frame_previous);
  if (layout->first_shim_owner && (__u8)user_word(frame + layout->frame_owner) >= layout->first_shim_owner)
    return 0;

  // A freed code object's address is soon reused, but hardly with the same name, file and line table.
  const __u64 code = user_word(frame + layout->frame_code) & ~(__u64)PYTHON_REFERENCE_TAG;
  const __u64 names = mix(mix(0, user_word(code + layout->code_name)), user_word(code + layout->code_file));
  const __u64 id = mix(mix(mix(walk->image, code), names), user_word(code + layout->code_line_table));
  if (!bpf_map_lookup_elem(&codes_sent, &id) && !send_python_code(code, id)) return 1;

  const __u64 instruction = user_word(frame + layout->frame_instruction);
  const __s64 offset = layout->minor_version == 10 ? (__s64)(__s32)instruction * 2
                                                   : instruction - code - layout->code_instructions;
  __u64 depth = walk->stack->python_depth;
  barrier_var(depth);
  if (depth >= LW_PYTHON_FRAMES) return 1;
  walk->stack->python[depth] = (struct lw_python_frame){id, offset};
  walk->stack->python_depth = depth + 1;
  return 0;
}

static __always_inline void take_python_frames(struct watched_process* process, struct lw_stack* stack) {
  stack->python_depth = 0;
  const struct python_layout* layout = bpf_map_lookup_elem(&pythons, &process->pid);
  if (!layout) return;
  struct task_struct* task = bpf_get_current_task_btf();
  const __u64 interpreter = user_word(layout->runtime_address + layout->runtime_interpreters);
  struct python_walk walk = {layout, stack, user_word(interpreter + layout->interpreter_threads),
                             thread_pointer_of(task),
                             mix(mix(process->run, task->group_leader->start_time), task->self_exec_id)};
  if (bpf_loop(MAX_PYTHON_THREADS, seek_own_thread, &walk, 0) == MAX_PYTHON_THREADS || !walk.cursor) return;

  walk.cursor = user_word(walk.cursor + layout->thread_frame);
  if (layout->cframe_frame >= 0) walk.cursor = user_word(walk.cursor + layout->cframe_frame);
  bpf_loop(MAX_PYTHON_STEPS, take_python_frame, &walk, 0);
}

// Hot hooks are attached after the others, so the child has been tagged by now.
SEC("tp_btf/sched_process_fork")
int BPF_PROG(hot_python_forked, struct task_struct* parent, struct task_struct* child) {
  struct watched_process* old = child->tgid == parent->tgid ? NULL : find_process(parent->tgid);
  struct watched_process* young = old ? find_process(child->tgid) : NULL;
  const struct python_layout* layout = young ? bpf_map_lookup_elem(&pythons, &old->pid) : NULL;
  if (layout) bpf_map_update_elem(&pythons, &young->pid, layout, BPF_ANY);
  return 0;
}
