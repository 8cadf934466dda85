#include "symbolize/live/waits.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/syscall.h>

#include <algorithm>

#include "model/text.h"
#include "symbolize/live/system_call.h"

namespace leakwatch {
namespace {

constexpr std::uint64_t kMaxAwaited = 16;

std::vector<int> polled_descriptors(const Memory& memory, const SystemCall& call) {
  std::vector<int> fds;
  for (std::uint64_t i = 0; i < std::min(call.arguments[1], kMaxAwaited); ++i) {
    const auto entry = read_value<pollfd>(memory, call.arguments[0] + i * sizeof(pollfd));
    if (entry && entry->fd >= 0) fds.push_back(entry->fd);
  }
  return fds;
}

std::vector<int> selected_descriptors(const Memory& memory, const SystemCall& call) {
  std::vector<int> fds;
  const int count = std::min(static_cast<int>(call.arguments[0]), FD_SETSIZE);
  for (const Address set : {call.arguments[1], call.arguments[2]}) {
    for (int fd = 0; set && fd < count; ++fd) {
      if (read_value<std::uint8_t>(memory, set + fd / 8).value_or(0) & (1 << fd % 8)) fds.push_back(fd);
    }
  }
  return fds;
}

std::string waiting_for_any(const ProcessDirectory& process, std::vector<int> fds,
                            DescriptorNames& descriptors) {
  fds.resize(std::min(fds.size(), kMaxAwaited));
  std::vector<std::string> names;
  for (const int fd : fds) {
    auto name = descriptors.describe(process, fd);
    if (std::ranges::find(names, name) == names.end()) names.push_back(std::move(name));
  }
  // An event loop's own means of waking itself say little, so they go last.
  std::ranges::stable_partition(names, [](const std::string& name) {
    return !name.starts_with("anon_inode:") && !name.ends_with("this same process") &&
           name != "a local socket";
  });
  return names.empty() ? "sleeping" : "waiting for " + list_a_few(names);
}

std::string waiting_in_kernel(const ProcessDirectory& process, int tid, long number) {
  const std::string channel = process.read(thread_file(tid, "wchan"));
  if (contains(channel, "nanosleep")) return "sleeping";
  if (channel == "wait_for_partner") return "waiting for the other end of a FIFO to be opened";
  return channel.size() > 1 ? "waiting in the kernel, in " + channel
                            : fmt::format("in system call {}", number);
}

// x86-64 has older forms of some calls, with the same first arguments.
long newest_form_of(long number) {
#ifdef __x86_64__
  if (number == SYS_poll) return SYS_ppoll;
  if (number == SYS_select) return SYS_pselect6;
  if (number == SYS_epoll_wait) return SYS_epoll_pwait;
  if (number == SYS_pause) return SYS_rt_sigsuspend;
#endif
  return number;
}

}  // namespace

std::string describe_wait(const ProcessDirectory& process, int tid, DescriptorNames& descriptors) {
  const auto call = current_system_call(process, tid);
  // "running" is the kernel's word. A file that cannot be read says nothing.
  if (!call && process.read(thread_file(tid, "syscall")).empty()) return {};
  if (!call || call->number < 0)
    return process.state(tid) == 'D' ? "waiting for a page of memory" : "running";

  const int fd = static_cast<int>(call->arguments[0]);
  const auto on_descriptor = [&](const char* verb) {
    return fmt::format("waiting to {} {}", verb, descriptors.describe(process, fd));
  };
  const auto on_any = [&](auto list) {
    const Fd memory = process.open_file(thread_file(tid, "mem"));
    return waiting_for_any(process, list(memory_of_file(memory.get()), *call), descriptors);
  };
  // clang-format off
  switch (newest_form_of(call->number)) {
    case SYS_read: case SYS_readv: case SYS_pread64: case SYS_recvfrom: case SYS_recvmsg:
      return on_descriptor("read");
    case SYS_write: case SYS_writev: case SYS_pwrite64: case SYS_sendto: case SYS_sendmsg:
      return on_descriptor("write to");
    case SYS_accept: case SYS_accept4: return on_descriptor("accept on");
    case SYS_connect: return on_descriptor("connect");
    case SYS_flock: return on_descriptor("lock");
    case SYS_fcntl:
      if (call->arguments[1] == F_SETLKW || call->arguments[1] == F_OFD_SETLKW) return on_descriptor("lock");
      break;
    case SYS_ppoll: return on_any(polled_descriptors);
    case SYS_pselect6: return on_any(selected_descriptors);
    case SYS_epoll_pwait: case SYS_epoll_pwait2:
      return waiting_for_any(process, descriptor_info(process, fd, "tfd:", 10), descriptors);
    case SYS_futex: return "waiting for a lock or another thread";
    case SYS_wait4: case SYS_waitid: return "waiting for a child process to end";
    case SYS_nanosleep: case SYS_clock_nanosleep: return "sleeping";
    case SYS_rt_sigsuspend: case SYS_rt_sigtimedwait: return "waiting for a signal";
    default: break;
  }
  // clang-format on
  return waiting_in_kernel(process, tid, call->number);
}

}  // namespace leakwatch
