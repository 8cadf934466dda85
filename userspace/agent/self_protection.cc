#include "agent/self_protection.h"

#include <fcntl.h>
#include <link.h>
#include <linux/capability.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>

#include "kernel/files.h"
#include "kernel/requirements.h"
#include "model/fd.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kFreeBytesWorthReturning = 4 * kMiB;

// Between an event and its alert, only these, the loader and the program itself run.
constexpr std::array kVitalLibraries{"libc.",  "libstdc++", "libgcc",   "libm.",
                                     "libfmt", "libspdlog", "libsqlite"};

void advise_file_pages(const dl_phdr_info& object, int advice) {
  for (const ElfW(Phdr) & segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
    const std::uintptr_t start = object.dlpi_addr + segment.p_vaddr;
    const std::uintptr_t lead = start % getpagesize();
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    madvise(reinterpret_cast<void*>(start - lead), segment.p_memsz + lead, advice);
  }
}

// A copy, since a slow read must not hold the loader's lock.
dl_phdr_info own_program() {
  dl_phdr_info program{};
  const auto take_first = [](dl_phdr_info* object, std::size_t, void* copy) {
    *static_cast<dl_phdr_info*>(copy) = *object;
    return 1;
  };
  dl_iterate_phdr(take_first, &program);
  return program;
}

// Fifty others come with libcurl and libsystemd. What their loading touched would be locked for good.
int release_if_incidental(dl_phdr_info* library, std::size_t, void*) {
  const std::string_view name = base_name(library->dlpi_name);
  if (!name.starts_with("lib") ||
      std::ranges::any_of(kVitalLibraries, [&](const char* vital) { return name.starts_with(vital); }))
    return 0;
  advise_file_pages(*library, MADV_DONTNEED);
  return 0;
}

void lock_memory() {
  // Under a limit, locking future pages would make allocations fail.
  rlimit lockable{};
  getrlimit(RLIMIT_MEMLOCK, &lockable);
  if (lockable.rlim_cur == RLIM_INFINITY || has_capability(CAP_IPC_LOCK))
    mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT);
}

}  // namespace

void protect_from_memory_pressure() {
  // Locked memory should be little: no huge page under each stack, and no arena for each thread.
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  mallopt(M_ARENA_MAX, 2);
  malloc_trim(0);
  dl_iterate_phdr(release_if_incidental, nullptr);
  lock_memory();
  setpriority(PRIO_PROCESS, 0, -10);
  const Fd score(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  if (score) (void)write_all(score.get(), "-1000");
}

void read_in_program() { advise_file_pages(own_program(), MADV_POPULATE_READ); }

// The kernel does not take locked pages back.
void release_program() {
  munlockall();
  advise_file_pages(own_program(), MADV_DONTNEED);
  lock_memory();
}

void return_free_memory() {
  if (mallinfo2().fordblks < kFreeBytesWorthReturning) return;
  munlockall();
  malloc_trim(0);
  lock_memory();
}

}  // namespace leakwatch
