#include "kernel/syscall_table.h"

#include <sys/syscall.h>

#include <initializer_list>

#include "bpf/records.h"

namespace leakwatch {

void fill_syscall_table(std::span<std::uint8_t> table) {
  const auto mean = [&](lw_call meaning, std::initializer_list<int> numbers) {
    for (const int number : numbers) table[number] = meaning;
  };
#ifdef __x86_64__  // the older forms, which arm64 never had
  mean(LW_CALL_ACCESS, {SYS_access});
  mean(LW_CALL_OPEN, {SYS_open});
  mean(LW_CALL_CREATE, {SYS_creat});
  mean(LW_CALL_MKDIR, {SYS_mkdir});
  mean(LW_CALL_RENAME, {SYS_rename});
  mean(LW_CALL_NEW_FD, {SYS_eventfd, SYS_epoll_create});
  mean(LW_CALL_INOTIFY_INIT, {SYS_inotify_init});
  mean(LW_CALL_PIPE, {SYS_pipe});
  mean(LW_CALL_DUP_ONTO, {SYS_dup2});
  mean(LW_CALL_FORK, {SYS_fork, SYS_vfork});
  mean(LW_CALL_POLL, {SYS_poll, SYS_select, SYS_epoll_wait});
#endif
  mean(LW_CALL_ACCESS_AT, {SYS_faccessat, SYS_faccessat2});
  mean(LW_CALL_OPEN_AT, {SYS_openat});
  mean(LW_CALL_CREATE_AT, {SYS_openat2});
  mean(LW_CALL_MKDIR_AT, {SYS_mkdirat});
  mean(LW_CALL_RENAME_AT, {SYS_renameat, SYS_renameat2});
  mean(LW_CALL_NEW_FD,
       {SYS_open_by_handle_at, SYS_dup, SYS_socket, SYS_accept, SYS_accept4, SYS_eventfd2, SYS_epoll_create1,
        SYS_timerfd_create, SYS_memfd_create, SYS_pidfd_open, SYS_pidfd_getfd, SYS_fanotify_init,
        SYS_userfaultfd, SYS_perf_event_open, SYS_io_uring_setup, SYS_mq_open});
  mean(LW_CALL_INOTIFY_INIT, {SYS_inotify_init1});
  mean(LW_CALL_INOTIFY_WATCH, {SYS_inotify_add_watch});
  mean(LW_CALL_FCNTL, {SYS_fcntl});
  mean(LW_CALL_PIPE, {SYS_pipe2});
  mean(LW_CALL_SOCKET_PAIR, {SYS_socketpair});
  mean(LW_CALL_DUP_ONTO, {SYS_dup3});
  mean(LW_CALL_CLOSE, {SYS_close});
  mean(LW_CALL_CLOSE_RANGE, {SYS_close_range});
  mean(LW_CALL_FORK, {SYS_clone, SYS_clone3});
  mean(LW_CALL_MMAP, {SYS_mmap});
  mean(LW_CALL_MUNMAP, {SYS_munmap});
  mean(LW_CALL_MREMAP, {SYS_mremap});
  mean(LW_CALL_MADVISE, {SYS_madvise});
  mean(LW_CALL_BRK, {SYS_brk});
  mean(LW_CALL_SHMGET, {SYS_shmget});
  mean(LW_CALL_BIND, {SYS_bind});
  mean(LW_CALL_LISTEN, {SYS_listen});
  mean(LW_CALL_CONNECT, {SYS_connect});
  mean(LW_CALL_WRITE, {SYS_write});
  mean(LW_CALL_WRITE_VECTOR, {SYS_writev});
  mean(LW_CALL_SEND, {SYS_sendto});
  mean(LW_CALL_SEND_MESSAGE, {SYS_sendmsg});
  mean(LW_CALL_STORE, {SYS_pwrite64, SYS_pwritev, SYS_pwritev2, SYS_sendfile, SYS_fallocate, SYS_ftruncate,
                       SYS_fsync, SYS_fdatasync});
  mean(LW_CALL_COPY, {SYS_copy_file_range, SYS_splice});
  mean(LW_CALL_FUTEX, {SYS_futex});
  mean(LW_CALL_SLEEP, {SYS_nanosleep, SYS_clock_nanosleep});
  mean(LW_CALL_POLL, {SYS_ppoll, SYS_pselect6, SYS_epoll_pwait, SYS_epoll_pwait2});
  mean(LW_CALL_RECEIVE, {SYS_read, SYS_pread64, SYS_recvfrom});
}

}  // namespace leakwatch
