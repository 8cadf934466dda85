#include "host/waits.h"

#include <fmt/core.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <filesystem>
#include <vector>

#include "host/polled_file.h"
#include "host/proc_stat.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxWaitingThreadsRead = 512;
constexpr std::size_t kMaxPipeEndsRead = 1024;

std::vector<int> numbered_entries(const std::string& folder, std::size_t most) {
  std::vector<int> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error);
       !error && entry != end(entry) && numbers.size() < most; entry.increment(error)) {
    if (const auto number = parse_integer<int>(entry->path().filename().string())) numbers.push_back(*number);
  }
  return numbers;
}

std::optional<Wait> wait_in_system_call(std::string_view text) {
  const std::vector<std::string_view> words = split(text, ' ');
  if (words.size() < 2) return std::nullopt;
  // clang-format off
  switch (parse_integer<int>(words[0]).value_or(-1)) {
    case SYS_futex: return Wait::lock;
    case SYS_wait4: case SYS_waitid: return Wait::child;
    case SYS_nanosleep: case SYS_clock_nanosleep: return Wait::sleep;
    // Python before 3.11 sleeps by selecting on nothing.
    case SYS_pselect6: return words[1] == "0x0" ? Wait::sleep : Wait::other;
    default: return std::nullopt;
  }
  // clang-format on
}

Nanos runnable_time(std::string_view schedstat) {
  const std::vector<std::string_view> words = split(schedstat, ' ');
  if (words.size() < 2) return {};
  return Nanos(parse_integer<std::int64_t>(words[0]).value_or(0) +
               parse_integer<std::int64_t>(words[1]).value_or(0));
}

// The inode of a Unix socket's other end. Only sockets of the caller's network namespace are found.
std::optional<PipeId> peer_of_socket(std::uint32_t inode) {
  const Fd kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  const struct {
    nlmsghdr header;
    unix_diag_req body;
  } request{{.nlmsg_len = sizeof request, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
            {.sdiag_family = AF_UNIX,
             .udiag_states = ~0U,
             .udiag_ino = inode,
             .udiag_show = UDIAG_SHOW_PEER,
             .udiag_cookie = {~0U, ~0U}}};
  struct {
    nlmsghdr header;
    unix_diag_msg body;
    nlattr attribute;
    std::uint32_t peer;
  } reply{};
  if (!kernel || send(kernel.get(), &request, sizeof request, 0) < 0) return std::nullopt;
  const bool is_whole = recv(kernel.get(), &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply;
  if (!is_whole || reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY ||
      reply.attribute.nla_type != UNIX_DIAG_PEER)
    return std::nullopt;
  return reply.peer;
}

void add_pipe_end(ProcessWaits& waits, const std::string& link, int fd) {
  std::error_code closed;
  const std::string target = std::filesystem::read_symlink(link, closed);
  const bool is_pipe = target.starts_with("pipe:[");
  struct stat status {};
  if ((!is_pipe && !target.starts_with("socket:[")) || lstat(link.c_str(), &status) != 0) return;
  const auto inode =
      static_cast<std::uint32_t>(leading_number(target.substr(target.find('[') + 1)).value_or(0));
  const bool is_output = fd == STDOUT_FILENO || fd == STDERR_FILENO;

  if (is_pipe) {  // the link's own mode tells which end it is
    if (status.st_mode & S_IRUSR) waits.reads.insert(inode);
    if (status.st_mode & S_IWUSR) waits.writes.insert(inode);
    if (is_output) waits.output.insert(inode);
  } else if (!is_output) {  // Node gives its children socket pairs for their streams
    waits.reads.insert(inode);
  } else if (const auto peer = peer_of_socket(inode)) {
    waits.writes.insert(*peer);
  }
}

}  // namespace

Wait parse_wait(char state, std::string_view system_call, std::string_view channel) {
  if (state == 'R' || system_call.starts_with("running")) return Wait::none;
  if (state == 'D') return Wait::disk;
  if (state == 'Z') return Wait::lock;  // a main thread that has exited waits for the others
  if (const auto wait = wait_in_system_call(system_call)) return *wait;
  if (contains(channel, "futex")) return Wait::lock;
  if (contains(channel, "nanosleep")) return Wait::sleep;
  if (contains(channel, "ep_poll") || contains(channel, "epoll")) return Wait::event_loop;
  return channel == "do_wait" ? Wait::child : Wait::other;
}

std::optional<ProcessWaits> read_waits(int pid) {
  ProcessWaits waits;
  for (const int tid : numbered_entries(fmt::format("/proc/{}/task", pid), kMaxWaitingThreadsRead)) {
    const auto read = [&](const char* name) {
      return std::string(PolledFile(fmt::format("/proc/{}/task/{}/{}", pid, tid, name)).read());
    };
    waits.threads[tid] = {
        parse_wait(parse_stat(read("stat")).value_or(ProcStat{}).state, read("syscall"), read("wchan")),
        runnable_time(read("schedstat"))};
  }
  for (const int fd : numbered_entries(fmt::format("/proc/{}/fd", pid), kMaxPipeEndsRead))
    add_pipe_end(waits, fmt::format("/proc/{}/fd/{}", pid, fd), fd);
  return waits.threads.empty() ? std::nullopt : std::optional(std::move(waits));
}

}  // namespace leakwatch
