// Notes memory that can outlive every process: files created in tmpfs, and System V segments.
#pragma once

#include "architecture.bpf.h"
#include "describe.bpf.h"

enum { OPEN_CREATES = 0100, SEGMENT_CREATES = 01000, TMPFS = 0x01021994 };

static __always_inline void after_create(struct watched_process* process, __u32 fd) {
  struct file* file = own_file(fd);
  struct inode* inode = BPF_CORE_READ(file, f_inode);
  // A file that has content was only reopened.
  if (BPF_CORE_READ(inode, i_sb, s_magic) != TMPFS || BPF_CORE_READ(inode, i_size)) return;
  struct thread_scratch* scratch = make_scratch();
  if (!scratch) return;
  scratch->handle.header = header_for(LW_SHARED_FILE, process, current_tid());
  scratch->handle.fd = fd;
  submit_file((__u64)file);
}

static __always_inline void after_shmget(struct watched_process* process, struct pt_regs* regs, long id) {
  const bool private_key = (int)call_argument(regs, 0) == 0;
  if (private_key || (call_argument(regs, 2) & SEGMENT_CREATES))
    submit_number(LW_SHARED_SEGMENT, process, current_tid(), id);
}
