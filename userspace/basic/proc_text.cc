#include "basic/proc_text.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "host/polled_file.h"
#include "model/mode.h"
#include "model/text.h"

namespace leakwatch {

ProcStatus parse_status(std::string_view text) {
  std::int64_t uid = 0, highest = 0, resident = 0, anonymous = 0, shmem = 0, program = 0, libraries = 0,
               swap = 0;
  read_fields(text, {{"Uid", &uid},
                     {"VmHWM", &highest},
                     {"VmRSS", &resident},
                     {"RssAnon", &anonymous},
                     {"RssShmem", &shmem},
                     {"VmExe", &program},
                     {"VmLib", &libraries},
                     {"VmSwap", &swap}});
  // A sandbox that imitates Linux may give the total alone.
  if (!contains(text, "\nRssAnon:")) anonymous = resident;
  return {.uid = static_cast<unsigned>(uid),
          .memory_bytes = (anonymous + shmem + swap) * kKiB,
          .shmem_bytes = shmem * kKiB,
          .code_bytes = (program + libraries) * kKiB,
          .highest_resident_bytes = highest * kKiB,
          .resident_bytes = resident * kKiB};
}

Bytes peak_between(const ProcStatus& before, const ProcStatus& after) {
  if (after.highest_resident_bytes <= before.highest_resident_bytes) return after.memory_bytes;
  // Of the two figures for the pages of files, the larger gives the peak that is certain.
  const Bytes of_files =
      std::max(before.resident_bytes - before.memory_bytes, after.resident_bytes - after.memory_bytes);
  return std::max(after.memory_bytes, after.highest_resident_bytes - of_files);
}

Ending ending_from(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return {EndingKind::exited, WEXITSTATUS(wait_status)};
  return {.kind = EndingKind::signaled, .signal = WTERMSIG(wait_status), .sender = kUnknownSender};
}

}  // namespace leakwatch
