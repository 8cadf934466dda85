// Takes a snapshot where pytest, with no adapter, sets or unsets the variable that names its current test.
#pragma once

#include "boundaries.bpf.h"
#include "python_layout.h"

#define PYTEST_VARIABLE "PYTEST_CURRENT_TEST"

static __always_inline bool is_pytest_variable(__u64 text) {
  char variable[sizeof PYTEST_VARIABLE];
  return !bpf_probe_read_user(variable, sizeof variable, (void*)text) &&
         !bpf_strncmp(variable, sizeof variable, PYTEST_VARIABLE);
}

// One program serves os.putenv and os.unsetenv, told apart by the cookie that each was attached with. After
// the module, the first takes an array of two bytes objects, and the second takes one such object.
SEC("uprobe")
int python_environment(struct pt_regs* ctx) {
  const __u64 argument = call_argument(ctx, 1);  // a function's second is where a system call's is
  const bool is_set = bpf_get_attach_cookie(ctx);
  const __u64 name = is_set ? user_word(argument) : argument;
  __u64 data = PYTHON_BYTES_DATA;
  if (!is_pytest_variable(name + data)) {
    data = PYTHON_FREE_THREADED_BYTES_DATA;
    if (!is_pytest_variable(name + data)) return 0;
  }
  const __u64 value = user_word(argument + sizeof argument) + data;

  struct watched_process* process = find_process(current_tgid());
  if (!process && is_set) process = found_run();
  // The adapter's markers say more, and the variable would add four snapshots to each test.
  struct thread_scratch* scratch = process && !process->has_pytest_adapter ? make_scratch() : NULL;
  if (!scratch) return 0;
  const long bytes = is_set ? read_boundary_text(scratch, (void*)value) : 0;
  if (bytes >= 0) report_boundary(bpf_get_current_task(), LW_CHANNEL_PYTEST_ENV, bytes);
  return 0;
}
