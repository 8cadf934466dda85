// Rust gives each test a thread that bears its name. This takes a snapshot as such a thread names itself
// and as it ends. The kernel keeps 15 bytes of a name, so the rest is looked for in the thread's own record.
#pragma once

#include "boundaries.bpf.h"
#include "death.bpf.h"
#include "memory.bpf.h"

enum { PTHREAD_WORDS = 288, RECORD_WORDS = 6, LONGEST_TITLE = LW_TITLE_BYTES - 1 };

struct start_search {
  __u64 thread_pointer;
  __u64 code_start, code_end;
  __u64 argument;
};

// In glibc's struct pthread, the argument follows the start routine, the only pointer into the program.
static long find_start_argument(__u32 index, struct start_search* search) {
  const __u64 address = search->thread_pointer - TLS_DIRECTION * (index + 1L) * sizeof(__u64);
  const __u64 word = user_word(address);
  if (word < search->code_start || word >= search->code_end) return 0;
  search->argument = user_word(address + sizeof(__u64));
  return 1;
}

// The argument is freed as the thread starts, so it is followed now. The record lasts as long as the thread.
SEC("tp_btf/task_newtask")
int BPF_PROG(hot_test_thread_created, struct task_struct* child) {
  struct task_struct* creator = bpf_get_current_task_btf();
  struct watched_process* process = child->tgid == creator->pid ? find_process(child->tgid) : NULL;
  struct watched_thread* thread =
      process && process->has_test_threads ? tag_thread(child, process->run) : NULL;
  if (!thread) return 0;
  struct start_search search = {thread_pointer_of(child), child->mm->start_code, child->mm->end_code};
  bpf_loop(PTHREAD_WORDS, find_start_argument, &search, 0);
  thread->test_stage = TEST_THREAD_CREATED;
  thread->test_records[0] = user_word(search.argument);
  thread->test_records[1] = user_word(thread->test_records[0]);  // older releases box it twice
  return 0;
}

struct name_search {
  struct watched_thread* thread;
  __u64 title[2];
  __u64 name;
};

// The record's layout is private, so a pointer is believed only if its text begins as the title does.
static long find_full_name(__u32 index, struct name_search* search) {
  const __u64 name = user_word(search->thread->test_records[index & 1] + index / 2 * sizeof(__u64));
  if (user_word(name) != search->title[0] || user_word(name + sizeof(__u64)) << 8 >> 8 != search->title[1])
    return 0;
  search->name = name;
  return 1;
}

SEC("tp_btf/task_rename")
int BPF_PROG(hot_test_thread_named, struct task_struct* task, const char* title) {
  struct watched_thread* thread = find_thread(task);
  if (!thread || thread->test_stage != TEST_THREAD_CREATED || address_of(task) != bpf_get_current_task())
    return 0;
  struct thread_scratch* scratch = make_scratch();
  if (!scratch) return 0;
  thread->test_stage = TEST_THREAD_NAMED;

  struct name_search search = {thread};
  long bytes = bpf_probe_read_kernel_str(search.title, sizeof search.title, title) - 1;
  if (bytes == LONGEST_TITLE) bpf_loop(2 * RECORD_WORDS, find_full_name, &search, 0);
  __builtin_memcpy(scratch->boundary.text, search.title, sizeof search.title);
  if (search.name) bytes = read_boundary_text(scratch, (void*)search.name);
  if (bytes > 0) report_boundary(bpf_get_current_task(), LW_CHANNEL_THREAD_NAMED, bytes);
  return 0;
}

// The last thing that a thread of glibc's does is to give back its stack, up to just below where it is. Its
// heap can still be read then, and the runner has not been able to join it and begin the next test.
static __always_inline void after_madvise_by_test_thread(struct pt_regs* regs) {
  struct watched_thread* thread = find_thread(bpf_get_current_task_btf());
  if (!thread || thread->test_stage != TEST_THREAD_NAMED || call_argument(regs, 2) != ADVICE_DONTNEED) return;
  const __u64 given_back_to = call_argument(regs, 0) + call_argument(regs, 1);
  if (unwinding_registers(regs).stack - given_back_to > STACK_KEPT_BYTES || !make_scratch()) return;
  thread->test_stage = NO_TEST_THREAD;
  report_boundary(bpf_get_current_task(), LW_CHANNEL_THREAD_ENDING, 0);
}

// For other C libraries. On 6.1 the thread has given up its memory map by now, so the snapshot is taken of
// its leader.
SEC("tp_btf/sched_process_exit")
int BPF_PROG(hot_test_thread_ending, struct task_struct* task) {
  struct watched_thread* thread = find_thread(task);
  const bool is_a_test = thread && thread->test_stage == TEST_THREAD_NAMED;
  if (is_a_test && !(task->signal->flags & GROUP_IS_EXITING) && make_scratch())
    report_boundary(address_of(task->group_leader), LW_CHANNEL_THREAD_ENDING, 0);
  return 0;
}
