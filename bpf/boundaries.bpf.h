// Takes a snapshot wherever a test may begin or end. It runs in the test's own thread, so it is
// exact however short the test. What the text means is left to the agent.
#pragma once

#include "malloc_heap.bpf.h"
#include "sched.bpf.h"
#include "tagging.bpf.h"

enum { MAX_CHILDREN_WALKED = 4096, MAX_VERB_BYTES = 128, STATE_ZOMBIE = 0x20 };

static long collect_zombie(__u32 round, struct thread_scratch** state) {
  struct thread_scratch* scratch = *state;
  scratch->cursor = next_in_list(scratch->cursor);
  const __u32 filled = scratch->filled;
  if (!scratch->cursor || scratch->cursor == scratch->list_head || filled >= LW_MAX_ZOMBIES) return 1;
  struct task_struct* child = (void*)(scratch->cursor - bpf_core_field_offset(struct task_struct, sibling));
  if (BPF_CORE_READ(child, exit_state) != STATE_ZOMBIE) return 0;
  scratch->zombies.pids[filled] = visible_tid(child);
  scratch->filled = filled + 1;
  return 0;
}

static __always_inline void report_zombies(struct task_struct* task, struct watched_process* process,
                                           struct thread_scratch* scratch) {
  scratch->filled = 0;
  scratch->cursor = scratch->list_head = (__u64)task + bpf_core_field_offset(struct task_struct, children);
  bpf_loop(MAX_CHILDREN_WALKED, collect_zombie, &scratch, 0);
  const __u64 count = scratch->filled;
  if (count > LW_MAX_ZOMBIES) return;
  // A child that has begun to exit is no zombie yet, so look again while there is any child.
  process->may_have_zombies = (__u64)BPF_CORE_READ(task, children.next) != scratch->list_head;
  scratch->zombies.header = header_for(LW_ZOMBIES, process, 0);
  submit(&scratch->zombies.header, offsetof(struct lw_zombies, pids) + count * sizeof(__u32), ROUTINE);
}

// Any thread may send origin, holder, left, gone, freed, dropped or unrepeated. It does not run the tests for
// that.
static __always_inline bool is_adapter_message(const char* text) {
  const char first = text[2];  // past the version, "1/"
  return first == 'o' || first == 'h' || first == 'l' || first == 'g' || first == 'f' || first == 'u' ||
         (first == 'd' && text[3] == 'r');
}

// Snapshots the task's process. The first `text_bytes` of scratch->boundary.text go with it.
VERIFIED_ONCE int report_boundary(__u64 task_address, __u32 channel, __u64 text_bytes) {
  struct task_struct* task = (void*)task_address;
  struct watched_process* process = find_process(BPF_CORE_READ(task, tgid));
  struct thread_scratch* scratch = own_scratch();
  if (!process || !scratch || text_bytes > LW_MAX_TEXT) return 0;

  process->boundary_ns = bpf_ktime_get_ns();
  process->last_peer = 0;
  const bool is_own = BPF_CORE_READ(task, tgid) == current_tgid();
  const __u32 tid = is_own ? current_tid() : visible_tid(task);
  if (channel != LW_CHANNEL_MARKER || !is_adapter_message(scratch->boundary.text))
    process->boundary_tid = tid;
  scan_handles(task_address);
  if (process->may_have_zombies) report_zombies(task, process, scratch);
  measure_exactly(task_address);
  flush_own_usage();

  struct lw_boundary* record = &scratch->boundary;
  record->header = header_for(LW_BOUNDARY, process, tid);
  take_levels(process, &record->levels);
  record->usage = process->usage;
  record->code_bytes = BPF_CORE_READ(task, mm, exec_vm) << page_shift;
  record->malloc_heap = (struct lw_malloc_heap){};
  if (is_own) add_malloc_heap(channel);
  record->channel = channel;
  record->release_under_way = process->releaser && process->releaser != (__u32)bpf_get_current_pid_tgid();
  record->caller_pid = visible_pid((void*)bpf_get_current_task());
  barrier_var(text_bytes);  // on 6.1, the verifier has forgotten its bound by now
  if (text_bytes <= LW_MAX_TEXT)
    submit(&record->header, offsetof(struct lw_boundary, text) + text_bytes, ROUTINE);
  return 0;
}

// Reads a string of the process's into scratch->boundary.text, and returns its length or -1.
static __always_inline long read_boundary_text(struct thread_scratch* scratch, const char* text) {
  const long bytes = bpf_probe_read_user_str(scratch->boundary.text, LW_MAX_TEXT, text);
  return bytes > 0 ? bytes - 1 : -1;
}

struct option_search {
  struct thread_scratch* scratch;
  bool found;
};

// The one option that the kernel must act on. The search starts past the version, "1/".
static long find_parent_option(__u32 index, struct option_search* search) {
  const char* text = search->scratch->boundary.text + 2 + index % MAX_VERB_BYTES;
  search->found = bpf_strncmp(text, 7, ",parent") == 0 && (text[7] == '/' || text[7] == ',');
  return search->found || *text == '/' || *text == '\0';
}

#define MARKER_PREFIX "/dev/null/leakwatch/"
#define PYTEST_BEGINS "1/begin,runner=pytest"

static __always_inline void after_access(struct watched_process* process, const char* path) {
  char start[sizeof MARKER_PREFIX - 1];
  if (bpf_probe_read_user(start, sizeof start, path) || bpf_strncmp(start, sizeof start, MARKER_PREFIX))
    return;
  struct option_search search = {make_scratch()};
  if (!search.scratch) return;
  const long bytes = read_boundary_text(search.scratch, path + sizeof start);
  if (bytes < 0) return;
  if (bpf_strncmp(search.scratch->boundary.text, sizeof PYTEST_BEGINS - 1, PYTEST_BEGINS) == 0)
    process->has_pytest_adapter = true;

  struct task_struct* task = (void*)bpf_get_current_task();
  bpf_loop(MAX_VERB_BYTES, find_parent_option, &search, 0);
  // A shell may run its last command by exec, and `leakwatch mark` is then that shell itself.
  if (search.found && !process->replaced_test_host) {
    task = BPF_CORE_READ(task, real_parent);
    struct watched_process* parent = find_process(BPF_CORE_READ(task, tgid));
    if (!parent || parent->run != process->run) return;
  }
  report_boundary((__u64)task, LW_CHANNEL_MARKER, bytes);
}
