// Notes the files and folders that a run creates, and each time that a disk has no room for it.
#pragma once

#include "architecture.bpf.h"
#include "describe.bpf.h"
#include "refusals.bpf.h"

enum { TYPE_REGULAR = 0100000, FILE_WAS_CREATED = 1 << 20, CURRENT_FOLDER = -100 };
enum { SIGNAL_BUS = 7, BUS_NO_SUCH_ADDRESS = 2 };

static __always_inline struct task_struct* current_task(void) { return (void*)bpf_get_current_task(); }

// Completes and sends scratch->file, whose device and inode the caller has set. `name` is a path in the
// process's memory that starts from `base`, or 0.
VERIFIED_ONCE int submit_path(__u32 type, __u64 base, __u64 name) {
  struct watched_process* process = find_process(current_tgid());
  struct thread_scratch* scratch = own_scratch();
  if (!process || !scratch) return 0;
  struct lw_file* record = &scratch->file;
  record->header = header_for(type, process, current_tid());
  record->mount_namespace = BPF_CORE_READ(current_task(), nsproxy, mnt_ns, ns.inum);

  __u64 base_bytes = read_path_at(base);
  barrier_var(base_bytes);
  if (base_bytes > LW_MAX_PATH) return 0;
  record->base_bytes = base_bytes;
  bpf_probe_read_kernel(record->text, base_bytes, scratch->path);
  const long name_bytes =
      name ? bpf_probe_read_user_str(record->text + base_bytes, LW_MAX_PATH, (void*)name) : 0;
  __u64 text_bytes = base_bytes + name_bytes;
  barrier_var(text_bytes);
  if (name_bytes < 0 || name_bytes == LW_MAX_PATH || text_bytes > sizeof record->text) return 0;
  const bool is_refusal = type >= LW_WRITE_REFUSED;
  submit(&record->header, offsetof(struct lw_file, text) + text_bytes, is_refusal ? URGENT : ROUTINE);
  return 0;
}

static __always_inline void submit_open_file(enum lw_type type, struct file* file) {
  struct thread_scratch* scratch = make_scratch();
  if (!scratch) return;
  scratch->file.inode = BPF_CORE_READ(file, f_inode, i_ino);
  scratch->file.device = BPF_CORE_READ(file, f_inode, i_sb, s_dev);
  submit_path(type, path_of_file((__u64)file), 0);
}

// For a path as a system call was given it.
static __always_inline void submit_named_file(enum lw_type type, int folder_fd, __u64 name) {
  struct thread_scratch* scratch = make_scratch();
  char first = 0;
  if (!scratch || bpf_probe_read_user(&first, sizeof first, (void*)name)) return;
  const __u64 places = (__u64)BPF_CORE_READ(current_task(), fs);
  const __u64 base = first == '/'                  ? places + bpf_core_field_offset(struct fs_struct, root)
                     : folder_fd == CURRENT_FOLDER ? places + bpf_core_field_offset(struct fs_struct, pwd)
                                                   : path_of_file((__u64)own_file(folder_fd));
  scratch->file.inode = scratch->file.device = 0;
  submit_path(type, base, name);
}

// O_CREAT alone does not tell: the file may have been there.
static __always_inline void note_if_created(struct watched_process* process, __u32 fd) {
  struct file* file = own_file(fd);
  if ((BPF_CORE_READ(file, f_mode) & FILE_WAS_CREATED) && has_room_for_detail(process))
    submit_open_file(LW_FILE_CREATED, file);
}

static __always_inline bool creates_files(__u8 call) {
  return call >= LW_CALL_OPEN && call <= LW_CALL_RENAME_AT;
}

// For one of those calls.
static __always_inline void report_named_file(enum lw_type type, __u8 call, struct pt_regs* regs) {
  // Read first: the verifier refuses a choice among the registers' addresses.
  __u64 arguments[] = {call_argument(regs, 0), call_argument(regs, 1), call_argument(regs, 2),
                       call_argument(regs, 3)};
  barrier_var(arguments[0]);
  barrier_var(arguments[1]);
  barrier_var(arguments[2]);
  barrier_var(arguments[3]);
  int folder_fd = CURRENT_FOLDER;
  __u64 name = arguments[0];
  if (call == LW_CALL_RENAME) {
    name = arguments[1];
  } else if (call == LW_CALL_RENAME_AT) {
    folder_fd = arguments[2];
    name = arguments[3];
  } else if (call == LW_CALL_OPEN_AT || call == LW_CALL_CREATE_AT || call == LW_CALL_MKDIR_AT) {
    folder_fd = arguments[0];
    name = arguments[1];
  }
  submit_named_file(type, folder_fd, name);
}

static __always_inline void report_new_name(struct watched_process* process, __u8 call,
                                            struct pt_regs* regs) {
  if (has_room_for_detail(process))
    report_named_file(call >= LW_CALL_RENAME ? LW_FILE_RENAMED : LW_FOLDER_CREATED, call, regs);
}

static __always_inline void report_refused_create(struct watched_process* process, __u8 call,
                                                  struct pt_regs* regs) {
  if (!is_repeated_refusal(process, LW_CREATE_REFUSED << 16))
    report_named_file(LW_CREATE_REFUSED, call, regs);
}

// /dev/full gives ENOSPC too.
VERIFIED_ONCE int report_refused_write(__u32 fd) {
  struct watched_process* process = find_process(current_tgid());
  if (!process) return 0;
  struct file* file = own_file(fd);
  if ((BPF_CORE_READ(file, f_inode, i_mode) & TYPE_MASK) == TYPE_REGULAR &&
      !is_repeated_refusal(process, LW_WRITE_REFUSED << 16))
    submit_open_file(LW_WRITE_REFUSED, file);
  return 0;
}

struct faulted_page {
  __u64 address;
  __u64 file;  // 0 unless the page is within one
};

static long find_faulted_file(struct task_struct* task, struct vm_area_struct* area,
                              struct faulted_page* page) {
  struct file* file = BPF_CORE_READ(area, vm_file);
  const __u64 offset =
      page->address - BPF_CORE_READ(area, vm_start) + (BPF_CORE_READ(area, vm_pgoff) << page_shift);
  if (offset < BPF_CORE_READ(file, f_inode, i_size)) page->file = (__u64)file;
  return 0;
}

// A page past the end of its file gives SIGBUS as well. One within the file could not be given room. This has
// to be seen now: the process's death may free enough to make the mount look as if it had room.
static __always_inline void after_bus_error(struct watched_process* process, struct kernel_siginfo* info) {
  if (BPF_CORE_READ(info, si_code) != BUS_NO_SUCH_ADDRESS) return;
  struct faulted_page page = {(__u64)BPF_CORE_READ(info, _sifields._sigfault._addr)};
  bpf_find_vma(bpf_get_current_task_btf(), page.address, find_faulted_file, &page, 0);
  if (page.file && !is_repeated_refusal(process, LW_FAULT_REFUSED << 16))
    submit_open_file(LW_FAULT_REFUSED, (void*)page.file);
}
