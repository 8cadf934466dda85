// Picks from a new program's environment the few variables by which runners name a test.
#pragma once

#include "ring.bpf.h"

// The pointers are read a batch at a time. The auxiliary vector after them is longer than a batch.
enum { MAX_VARIABLES_SEARCHED = 1024, POINTERS_PER_BATCH = 32 };

// Set by the agent: the first eight bytes of each name. It drops any other name that begins alike.
__u64 wanted_variables[LW_MAX_WANTED_VARIABLES + 1];  // and TMPDIR

struct variable_search {
  struct thread_scratch* scratch;
  __u64 pointers;
};

static long copy_if_wanted(__u32 index, struct variable_search* search) {
  struct thread_scratch* scratch = search->scratch;
  if (index % POINTERS_PER_BATCH == 0) {
    bpf_probe_read_user(scratch->words, POINTERS_PER_BATCH * sizeof(__u64),
                        (void*)search->pointers + index * sizeof(__u64));
  }
  const char* entry = (void*)scratch->words[index % POINTERS_PER_BATCH];
  if (!entry) return 1;
  __u64 opening = 0;
  bpf_probe_read_user(&opening, sizeof opening, entry);
  bool wanted = false;
  for (int i = 0; i <= LW_MAX_WANTED_VARIABLES; i++) wanted |= opening == wanted_variables[i];
  if (!opening || !wanted) return 0;

  __u64 filled = scratch->filled;
  barrier_var(filled);
  if (filled > sizeof scratch->program.text - LW_MAX_VARIABLE) return 1;
  const long bytes = bpf_probe_read_user_str(scratch->program.text + filled, LW_MAX_VARIABLE, entry);
  if (bytes > 0) scratch->filled = filled + bytes;
  return 0;
}

// Adds them to scratch->program.text, which holds `text_bytes`, and returns its new length. Just after
// an exec, the stack holds argc, the arguments' pointers, a null, and then the environment's.
VERIFIED_ONCE __u32 append_variables(__u32 text_bytes) {
  struct thread_scratch* scratch = own_scratch();
  if (!scratch) return text_bytes;
  const __u64 stack = BPF_CORE_READ((struct task_struct*)bpf_get_current_task(), mm, start_stack);
  __u64 count = 0;
  bpf_probe_read_user(&count, sizeof count, (void*)stack);
  struct variable_search search = {scratch, stack + (count + 2) * sizeof(__u64)};
  scratch->filled = text_bytes;
  bpf_loop(MAX_VARIABLES_SEARCHED, copy_if_wanted, &search, 0);
  return scratch->filled;
}
