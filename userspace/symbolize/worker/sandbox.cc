#include "symbolize/worker/sandbox.h"

#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>

#include "model/units.h"
#include "symbolize/architecture.h"

namespace leakwatch {
namespace {

constexpr uid_t kNobody = 65534;

constexpr std::uint32_t kAllowedCalls[] = {
    SYS_read, SYS_pread64, SYS_write,  SYS_lseek,  SYS_fstat,   SYS_newfstatat, SYS_dup,   SYS_close,
    SYS_brk,  SYS_mmap,    SYS_munmap, SYS_mremap, SYS_madvise, SYS_mprotect,   SYS_futex, SYS_exit_group};

Result<> limit_heap() {
#ifndef LEAKWATCH_SANITIZED  // a sanitizer's shadow memory counts as data
  constexpr rlimit kHeap{kGiB, kGiB};
  if (setrlimit(RLIMIT_DATA, &kHeap) != 0 && errno != EPERM) return fail_errno("cannot limit memory");
#endif
  return {};
}

Result<> drop_privileges() {
  // Without CAP_SETUID the user stays, and the filter leaves it nothing to do as that user.
  if (setgroups(0, nullptr) == 0 && setresgid(kNobody, kNobody, kNobody) == 0) {
    if (setresuid(kNobody, kNobody, kNobody) != 0 && errno != EPERM) return fail_errno("cannot change user");
  }
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};
  if (syscall(SYS_capset, &header, none) != 0 || prctl(PR_SET_DUMPABLE, 0) != 0 ||
      prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) {
    return fail_errno("cannot drop privileges");
  }
  return {};
}

Result<> filter_system_calls() {
  std::vector<sock_filter> filter = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kAuditArchitecture, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
  };
  for (const std::uint32_t call : kAllowedCalls) {
    filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  }
  filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM));
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
    return fail_errno("cannot filter system calls");
  return {};
}

}  // namespace

void close_all_but(const std::vector<int>& kept) {
  int first = STDERR_FILENO + 1;
  for (const int fd : kept) {
    if (fd > first) close_range(first, fd - 1, 0);
    first = std::max(first, fd + 1);
  }
  close_range(first, ~0U, 0);
}

Result<> confine_self() { return limit_heap().and_then(drop_privileges).and_then(filter_system_calls); }

}  // namespace leakwatch
