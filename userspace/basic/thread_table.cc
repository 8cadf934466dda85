#include "basic/thread_table.h"

#include <fmt/core.h>
#include <sys/syscall.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "kernel/files.h"
#include "model/text.h"

namespace leakwatch {
namespace {

// Each costs two or three files at every boundary.
constexpr int kThreadsFollowedClosely = 64;

// From /proc/PID/syscall: the call's number, then its arguments, of which a futex's fourth is its time limit.
bool is_wait_without_limit(std::string_view system_call) {
  const auto words = split(system_call, ' ');
  return words.size() > 4 && parse_integer<int>(words[0]) == SYS_futex && words[4] == "0x0";
}

}  // namespace

std::string ThreadTable::read(int tid, const char* file) const {
  return read_file(fmt::format("/proc/{}/task/{}/{}", pid_, tid, file), 4 * kKiB).value_or("");
}

std::vector<int> ThreadTable::list(int count) {
  if (count <= 1) return {pid_};
  if (!folder_) folder_ = NumberedFolder(fmt::format("/proc/{}/task", pid_));
  return folder_.list().value_or(std::vector{pid_});
}

int ThreadTable::scan(const ProcStat& process, const MarkerMessage& marker, const OnChange& on_change) {
  const std::vector<int> tids = list(process.threads);
  std::erase_if(threads_, [&](const auto& entry) {
    const bool has_ended = !std::ranges::binary_search(tids, entry.first);
    if (has_ended) on_change(entry.first, ThreadEnded{});
    return has_ended;
  });

  const bool is_done = marker.verb() == "done";
  // The SIGCHLD of a child wakes any one thread, and gives it no work.
  const bool child_has_ended =
      std::exchange(faults_of_children_, process.faults_of_children) != process.faults_of_children;
  int followed = 0;
  for (auto& [tid, thread] : std::views::reverse(threads_)) {
    if (thread.is_older_than_tests) continue;
    if (++followed <= kThreadsFollowedClosely) {
      follow_work(tid, thread, child_has_ended, on_change);
    } else if (!is_done) {
      break;
    }
    follow_title(tid, thread, on_change);
  }
  // Ruby gives an ended thread's id, and perhaps its very title, to the next. Its adapter then names that
  // one.
  const auto named = threads_.find(parse_integer<int>(marker.value_of("tid")).value_or(0));
  if (named != threads_.end() && marker.verb() == "origin")
    on_change(named->first, Renamed{named->second.title});

  // Only an adapter knows who started a thread.
  const int creator_tid = marker.value_of("tid") == "last" ? marker.tid : 0;
  int started = 0;
  for (const int tid : tids)
    started += tid != pid_ && !has(tid) && start(tid, creator_tid, on_change) ? 1 : 0;
  has_scanned_ = true;
  return started;
}

bool ThreadTable::start(int tid, int creator_tid, const OnChange& on_change) {
  const auto stat = parse_stat(read(tid, "stat"));
  if (!stat || stat->is_exiting) return false;  // one that has been joined can take a moment to go
  threads_[tid] = {.title = stat->title, .is_older_than_tests = !has_scanned_};
  on_change(tid, ThreadStarted{creator_tid});
  on_change(tid, Renamed{stat->title});
  // Nothing shows what wakes it, so what it does later counts for the test that is running then.
  on_change(tid, ThreadWoke{.handed_work = true});
  return true;
}

void ThreadTable::follow_title(int tid, Thread& thread, const OnChange& on_change) const {
  std::string title = read(tid, "comm");
  if (!title.ends_with('\n')) return;
  title = repair_utf8(title.substr(0, title.size() - 1));
  if (title != thread.title) on_change(tid, Renamed{thread.title = title});
}

// A thread that was waiting for work, and has run since, was given some. That tells a pool from a leak.
void ThreadTable::follow_work(int tid, Thread& thread, bool may_be_signal, const OnChange& on_change) const {
  const auto has_run = [&] {
    const std::string figures = read(tid, "schedstat");
    const auto turns = parse_integer<std::int64_t>(trim(figures.substr(figures.rfind(' ') + 1))).value_or(0);
    return std::exchange(thread.turns, turns) != turns;
  };
  if (thread.waits_for_work) {
    if (!has_run()) return;
    if (!may_be_signal) on_change(tid, ThreadWoke{.handed_work = true});
  }
  // Only who may trace a thread may see its system call. Without that, a long sleep on a futex has to do.
  const std::string call = read(tid, "syscall");
  const bool is_waiting = call.empty() ? contains(read(tid, "wchan"), "futex") : is_wait_without_limit(call);
  // Counted afterwards, or the turn in which it went to sleep would pass for work.
  const bool has_rested = !has_run();
  thread.waits_for_work = is_waiting && (has_rested || !call.empty());
}

void ThreadTable::end_all(const OnChange& on_change) {
  for (const auto& [tid, thread] : std::exchange(threads_, {}))
    on_change(tid, ThreadEnded{.with_its_process = true});
}

}  // namespace leakwatch
