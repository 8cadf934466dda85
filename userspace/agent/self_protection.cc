#include "agent/self_protection.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "kernel/files.h"
#include "kernel/requirements.h"
#include "model/fd.h"

namespace leakwatch {

void protect_from_memory_pressure() {
  // Locked memory should be little: no huge page under each stack, and no arena for each thread.
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  mallopt(M_ARENA_MAX, 2);
  // Under a limit, locking future pages would make allocations fail.
  rlimit lockable{};
  getrlimit(RLIMIT_MEMLOCK, &lockable);
  if (lockable.rlim_cur == RLIM_INFINITY || has_capability(CAP_IPC_LOCK))
    mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT);
  setpriority(PRIO_PROCESS, 0, -10);
  const Fd score(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  if (score) (void)write_all(score.get(), "-1000");
}

}  // namespace leakwatch
