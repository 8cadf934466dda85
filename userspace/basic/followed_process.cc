#include "basic/followed_process.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <ctime>

#include "host/processes.h"
#include "kernel/files.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr Bytes kLargestEnvironment = 4 * kMiB;
constexpr int kStandardStreams = 3;

// From Linux 6.15, a pidfd keeps the status of a process that its parent has waited for.
std::optional<int> wait_status_of(int pidfd) {
  struct {
    std::uint64_t mask = 1 << 3;  // PIDFD_INFO_EXIT
    std::uint64_t cgroup = 0;
    std::array<std::uint32_t, 11> ids{};
    std::int32_t wait_status = 0;
  } info;
  const std::uint64_t wanted = info.mask;
  if (ioctl(pidfd, _IOWR(0xFF, 11, info), &info) != 0 || !(info.mask & wanted)) return std::nullopt;
  return info.wait_status;
}

void append_pids(std::string_view text, std::vector<int>& pids) {
  for (const std::string_view word : split(text, ' ')) {
    if (const auto pid = parse_integer<int>(word)) pids.push_back(*pid);
  }
}

}  // namespace

FollowedProcess::FollowedProcess(int pid)
    : descriptors(pid),
      threads(pid),
      pid_(pid),
      stat_file_(fmt::format("/proc/{}/stat", pid)),
      status_file_(fmt::format("/proc/{}/status", pid)),
      children_file_(fmt::format("/proc/{0}/task/{0}/children", pid)),
      pidfd_(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))) {}

std::unique_ptr<FollowedProcess> FollowedProcess::open(int pid) {
  std::unique_ptr<FollowedProcess> process(new FollowedProcess(pid));
  if (process->stat_file_ && process->status_file_) process->refresh();
  return process->stat_.state != 0 ? std::move(process) : nullptr;
}

FollowedProcess::Change FollowedProcess::refresh() {
  auto fresh = parse_stat(stat_file_.read());
  is_gone_ = !fresh;
  if (is_gone_) return {};
  const ProcStat before = std::exchange(stat_, std::move(*fresh));
  // It has no code while it ends, and in the middle of an exec.
  if (stat_.layout[0] == 0) return {};

  // A process that hides itself from us has not executed for that.
  const bool is_first_look = layout_[0] == 0;
  const bool executed = !stat_.forked_only && (is_first_look || before.forked_only ||
                                               (stat_.layout != layout_ && !stat_.is_hidden()));
  layout_ = stat_.layout;
  // Memory cannot grow without a fault, and most tests have none.
  const auto signs = [](const ProcStat& stat) {
    return std::tie(stat.minor_faults, stat.major_faults, stat.mapped_bytes, stat.resident_pages,
                    stat.layout);
  };
  if (signs(stat_) != signs(before)) read_memory(executed);
  return {executed, stat_.title != before.title};
}

void FollowedProcess::read_memory(bool has_new_program) {
  const ProcStatus fresh = parse_status(status_file_.read());
  if (fresh.resident_bytes == 0) return;
  if (has_new_program) {
    levels_.inherited_bytes = levels_.peak_bytes = 0;
    levels_.inherited_handles = std::min(levels_.inherited_handles, kStandardStreams);
  }
  // A fork starts with its parent's pages, so only a program's first peak is its own.
  const bool has_reading = status_.resident_bytes != 0 && !has_new_program;
  const ProcStatus before = has_reading ? status_ : has_new_program ? ProcStatus{} : fresh;
  status_ = fresh;
  levels_.peak_bytes = std::max(levels_.peak_bytes, peak_between(before, fresh));
  levels_.memory_bytes = fresh.memory_bytes;
  levels_.shmem_bytes = fresh.shmem_bytes;
  levels_.inherited_bytes = std::min(levels_.inherited_bytes, fresh.memory_bytes);
  if (rlimit limit{}; prlimit(pid_, RLIMIT_NOFILE, nullptr, &limit) == 0)
    levels_.handle_limit = static_cast<std::int64_t>(std::min<rlim_t>(limit.rlim_cur, INT64_MAX));
}

Ending FollowedProcess::ending() const {
  const bool shows_status = stat_.has_ended() && (stat_.wait_status != 0 || layout_[0] > 1);
  const auto status = shows_status ? stat_.wait_status : wait_status_of(pidfd_.get());
  return status ? ending_from(*status) : Ending{EndingKind::exited};
}

// Its file can be read only while the pid is still its own.
void FollowedProcess::pause() {
  if (!stat_file_.read().empty()) kill(pid_, SIGSTOP);
}

void FollowedProcess::inherit_from(const Levels& parent) {
  const int most_handles = stat_.forked_only ? parent.handles : kStandardStreams;
  levels_.inherited_handles = std::min(levels_.handles, most_handles);
  if (stat_.forked_only) levels_.inherited_bytes = std::min(levels_.memory_bytes, parent.memory_bytes);
}

void FollowedProcess::set_handles(int count) {
  levels_.handles = count;
  levels_.inherited_handles = std::min(levels_.inherited_handles, count);
}

Levels FollowedProcess::take_levels() {
  const Levels taken = levels_;
  levels_.peak_bytes = levels_.memory_bytes;
  return taken;
}

void FollowedProcess::count_change(const Event::What& change) {
  ++(std::holds_alternative<HandleSeen>(change) ? handle_usage_.handles_opened
                                                : handle_usage_.handles_closed);
}

Usage FollowedProcess::usage() const {
  Usage usage = handle_usage_;
  usage.minor_faults = stat_.minor_faults;
  usage.major_faults = stat_.major_faults;
  usage.cpu = stat_.cpu;
  clockid_t clock{};
  timespec time{};
  if (!has_ended() && clock_getcpuclockid(pid_, &clock) == 0 && clock_gettime(clock, &time) == 0)
    usage.cpu = time.tv_sec * Nanos(1s) + Nanos(time.tv_nsec);
  return usage;
}

Program FollowedProcess::program(std::span<const std::string_view> variables) const {
  Program program = read_program(pid_);
  program.path = program.path.empty() ? stat_.title : repair_utf8(program.path);
  program.title = stat_.title;
  program.uid = status_.uid;
  for (std::string& argument : program.arguments) argument = repair_utf8(argument);
  const std::string environment =
      read_file(fmt::format("/proc/{}/environ", pid_), kLargestEnvironment).value_or("");
  for (const std::string_view entry : split(environment, '\0')) {
    if (std::ranges::count(variables, entry.substr(0, entry.find('='))) > 0)
      program.variables.push_back(repair_utf8(entry));
  }
  return program;
}

std::vector<int> FollowedProcess::list_children(ChildrenByCensus& fallback) {
  if (!children_file_) return fallback.of(pid_);
  std::vector<int> pids;
  for (const int tid : threads.list(stat_.threads)) {
    append_pids(tid == pid_ ? children_file_.read()
                            : PolledFile(fmt::format("/proc/{}/task/{}/children", pid_, tid)).read(),
                pids);
  }
  return pids;
}

}  // namespace leakwatch
