// The one hook on system calls. Every process on the host pays for it while a run is active, so it
// looks at the call's number before anything else.
#pragma once

#include "boundaries.bpf.h"
#include "container_requests.bpf.h"
#include "files.bpf.h"
#include "memory.bpf.h"
#include "ports.bpf.h"
#include "runner_output.bpf.h"
#include "shared_memory.bpf.h"
#include "test_threads.bpf.h"

enum { ERROR_TRY_AGAIN = 11, ERROR_FILE_TABLE_FULL = 23, ERROR_TOO_MANY_FILES = 24, ERROR_NO_SPACE = 28 };
enum { FCNTL_DUP = 0, FCNTL_DUP_CLOEXEC = 1030 };

#define LIMIT_REPEAT_NS 1000000000

static __always_inline bool hit_a_limit(__u8 call, long error) {
  if (call == LW_CALL_FORK) return error == ERROR_TRY_AGAIN;
  if (call == LW_CALL_INOTIFY_WATCH) return error == ERROR_NO_SPACE;
  return error == ERROR_TOO_MANY_FILES || error == ERROR_FILE_TABLE_FULL;
}

// Once for each test, and once a second within one.
static __always_inline void report_limit(struct watched_process* process, __u8 call, long error) {
  struct lw_limit_hit record = {header_for(LW_LIMIT_HIT, process, current_tid()), .call = call,
                                .error = error};
  if (process->limit_hit_ns > process->boundary_ns &&
      record.header.time_ns < process->limit_hit_ns + LIMIT_REPEAT_NS) {
    return;
  }
  process->limit_hit_ns = record.header.time_ns;
  if (process->boundary_ns) scan_handles(bpf_get_current_task());
  measure_exactly(bpf_get_current_task());
  take_levels(process, &record.levels);
  submit(&record.header, sizeof record, URGENT);
}

VERIFIED_ONCE int note_open_at(__u64 user_address) {
  struct watched_process* process = find_process(current_tgid());
  int fd;
  if (process && bpf_probe_read_user(&fd, sizeof fd, (void*)user_address) == 0) note_open(process, fd);
  return 0;
}

static __always_inline void note_open_pair(__u64 user_address) {
  note_open_at(user_address);
  note_open_at(user_address + sizeof(int));
}

// Returns whether the result is a new descriptor.
static __always_inline bool after_success(struct watched_process* process, __u8 call, struct pt_regs* regs,
                                          long result) {
  switch (call) {
    case LW_CALL_OPEN:
    case LW_CALL_OPEN_AT:
      if ((call == LW_CALL_OPEN ? call_argument(regs, 1) : call_argument(regs, 2)) & OPEN_CREATES) {
        after_create(process, result);
        note_if_created(process, result);
      }
      return true;
    case LW_CALL_CREATE:
    case LW_CALL_CREATE_AT: note_if_created(process, result); return true;
    case LW_CALL_MKDIR ... LW_CALL_RENAME_AT: report_new_name(process, call, regs); break;
    case LW_CALL_NEW_FD:
    case LW_CALL_INOTIFY_INIT: return true;
    case LW_CALL_FCNTL:
      return (int)call_argument(regs, 1) == FCNTL_DUP || (int)call_argument(regs, 1) == FCNTL_DUP_CLOEXEC;
    case LW_CALL_DUP_ONTO: return !note_redirect(process, result);
    case LW_CALL_PIPE: note_open_pair(call_argument(regs, 0)); break;
    case LW_CALL_SOCKET_PAIR: note_open_pair(call_argument(regs, 3)); break;
    case LW_CALL_CLOSE: note_close(process, call_argument(regs, 0)); break;
    case LW_CALL_CLOSE_RANGE: note_range_closed(process); break;
    case LW_CALL_SHMGET: after_shmget(process, regs, result); break;
    default: after_memory_call(process, call, regs, result);
  }
  return false;
}

SEC("tp_btf/sys_exit")
int BPF_PROG(hot_syscall_exit, struct pt_regs* regs, long result) {
  const __u8 call = call_of(regs);
  if (call == LW_CALL_IGNORED || !is_64_bit(regs)) return 0;
  if (call >= LW_CALL_FUTEX) {
    after_wait(call, regs, result);
    return 0;
  }
  if (call >= LW_CALL_WRITE) {
    if (call == LW_CALL_WRITE) after_write(call_argument(regs, 0), call_argument(regs, 1), result);
    struct watched_process* sender = may_send_a_request(call, result) ? find_process(current_tgid()) : NULL;
    if (sender) after_send(sender->run, call, call_argument(regs, 0), call_argument(regs, 1), result);
    if (result == -ERROR_NO_SPACE)
      report_refused_write(call == LW_CALL_COPY ? call_argument(regs, 2) : call_argument(regs, 0));
    return 0;
  }
  if (call >= LW_CALL_BIND) {
    after_port_call(call, call_argument(regs, 0), call_argument(regs, 1), result);
    return 0;
  }
  struct watched_process* process = find_process(current_tgid());
  if (!process) return 0;
  end_if_doomed(process);

  if (result >= 0) {
    if (after_success(process, call, regs, result)) note_open(process, result);
    if (call == LW_CALL_MADVISE && process->has_test_threads) after_madvise_by_test_thread(regs);
  } else if (call == LW_CALL_ACCESS || call == LW_CALL_ACCESS_AT) {
    after_access(process, (void*)(call == LW_CALL_ACCESS ? call_argument(regs, 0) : call_argument(regs, 1)));
  } else if (result == -ERROR_NO_SPACE && creates_files(call)) {
    report_refused_create(process, call, regs);
  } else if (hit_a_limit(call, -result)) {
    report_limit(process, call, -result);
  }
  return 0;
}
