// Reports which files a process runs code from, so that its stacks can be named after it has gone.
#pragma once

#include "describe.bpf.h"
#include "python.bpf.h"

enum { MAY_EXECUTE = 0x4, MAP_WITHOUT_FILE = 0x20 };

#define GO_TEST_SUFFIX ".test"

// `go test` deletes its program as soon as that has run, often within milliseconds.
static __always_inline bool is_go_test_program(__u64 file_address) {
  const struct dentry* entry = BPF_CORE_READ((struct file*)file_address, f_path.dentry);
  const __u32 length = BPF_CORE_READ(entry, d_name.len);
  char suffix[sizeof GO_TEST_SUFFIX - 1];
  if (length < sizeof suffix) return false;
  bpf_probe_read_kernel(suffix, sizeof suffix, BPF_CORE_READ(entry, d_name.name) + length - sizeof suffix);
  return bpf_strncmp(suffix, sizeof suffix, GO_TEST_SUFFIX) == 0;
}

// Completes and sends scratch->code, whose range the caller has set.
VERIFIED_ONCE int send_code_mapping(__u64 file_address) {
  struct watched_process* process = find_process(current_tgid());
  struct thread_scratch* scratch = own_scratch();
  if (!process || !scratch || !file_address || !has_room_for_stacks()) return 0;
  struct lw_code_mapped* record = &scratch->code;
  struct inode* inode = BPF_CORE_READ((struct file*)file_address, f_inode);
  record->header = header_for(LW_CODE_MAPPED, process, 0);
  record->inode = BPF_CORE_READ(inode, i_ino);
  record->size = BPF_CORE_READ(inode, i_size);
  record->device = BPF_CORE_READ(inode, i_sb, s_dev);
  record->generation = BPF_CORE_READ(inode, i_generation);

  __u64 path_bytes = read_path(file_address);
  barrier_var(path_bytes);
  if (path_bytes > LW_MAX_PATH) return 0;
  bpf_probe_read_kernel(record->path, path_bytes, scratch->path);
  // Until the agent has found an interpreter's layout, its stacks have no Python frames.
  const bool python =
      bpf_strncmp(record->path, 6, "python") == 0 || bpf_strncmp(record->path, 9, "libpython") == 0;
  submit(&record->header, offsetof(struct lw_code_mapped, path) + path_bytes,
         python || is_go_test_program(file_address) ? URGENT : VITAL);
  return 0;
}

static long note_code_range(struct task_struct* task, struct vm_area_struct* area,
                            struct thread_scratch** state) {
  struct thread_scratch* scratch = *state;
  scratch->code.start = area->vm_start;
  scratch->code.end = area->vm_end;
  scratch->code.offset = area->vm_pgoff << page_shift;
  scratch->cursor = (__u64)BPF_CORE_READ(area, vm_file);
  return 0;
}

// The kernel itself maps the program, and the dynamic loader at which it starts. Hot hooks are
// attached after the others, so these records follow the exec's.
SEC("tp_btf/sched_process_exec")
int BPF_PROG(hot_program_mapped, struct task_struct* task) {
  struct watched_process* process = find_process(task->tgid);
  struct thread_scratch* scratch = process ? own_scratch() : NULL;
  if (!process || !scratch) return 0;
  bpf_map_delete_elem(&pythons, &process->pid);
  struct thread_scratch* state = scratch;
  const __u64 entry = unwinding_registers(user_registers(task)).instruction;
  // In an overlay, a mapping has the layer's file, whose path the process cannot see.
  if (bpf_find_vma(task, task->mm->start_code, note_code_range, &state, 0) == 0) {
    send_code_mapping((__u64)BPF_CORE_READ(task, mm, exe_file));
  }
  if (entry >= scratch->code.start && entry < scratch->code.end) return 0;
  if (bpf_find_vma(task, entry, note_code_range, &state, 0) == 0) send_code_mapping(scratch->cursor);
  return 0;
}

static __always_inline void after_mmap_of_code(struct pt_regs* regs, __u64 start) {
  if (!(call_argument(regs, 2) & MAY_EXECUTE) || (call_argument(regs, 3) & MAP_WITHOUT_FILE)) return;
  struct thread_scratch* scratch = own_scratch();
  if (!scratch) return;
  const __u64 page_mask = (1 << page_shift) - 1;
  scratch->code.start = start;
  scratch->code.end = (start + call_argument(regs, 1) + page_mask) & ~page_mask;
  scratch->code.offset = call_argument(regs, 5);
  send_code_mapping((__u64)own_file(call_argument(regs, 4)));
}
