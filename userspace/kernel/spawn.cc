#include "kernel/spawn.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <mutex>
#include <shared_mutex>

namespace leakwatch {
namespace {

std::shared_timed_mutex spawning;  // shared while a child has copies of our descriptors

void arrange_descriptors(posix_spawn_file_actions_t& actions, const Spawn& wanted) {
  for (int stream = 0; const int source : {wanted.input, wanted.output, wanted.errors}) {
    if (source == Spawn::kNull) {
      posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    } else if (source != stream) {
      posix_spawn_file_actions_adddup2(&actions, source, stream);
    }
    ++stream;
  }
  // Exec would close our own, but only after posix_spawn has returned, and not those that we were started
  // with.
  const int last_kept = wanted.inherited.empty() ? STDERR_FILENO : std::ranges::max(wanted.inherited);
  for (int fd = STDERR_FILENO + 1; fd <= last_kept; ++fd) {
    if (std::ranges::count(wanted.inherited, fd) > 0) {
      posix_spawn_file_actions_adddup2(&actions, fd, fd);
    } else {
      posix_spawn_file_actions_addclose(&actions, fd);
    }
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, last_kept + 1);
}

void reset_signals(posix_spawnattr_t& attributes) {
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
}

}  // namespace

Result<pid_t> spawn(Spawn wanted) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  arrange_descriptors(actions, wanted);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  reset_signals(attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                            (wanted.in_own_session ? POSIX_SPAWN_SETSID : 0));

  const std::string& path = wanted.path.empty() ? wanted.words.front() : wanted.path;
  const std::vector<char*> variables =
      wanted.environment ? null_ended(*wanted.environment) : std::vector<char*>();
  pid_t pid = 0;
  const std::shared_lock under_way(spawning);
  const int error = posix_spawnp(&pid, path.c_str(), &actions, &attributes, null_ended(wanted.words).data(),
                                 wanted.environment ? variables.data() : environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return fail_errno("cannot start " + wanted.words.front(), error);
  return pid;
}

void wait_for_spawns() { const std::unique_lock none_under_way(spawning, std::chrono::seconds(1)); }

Result<Fd> file_holding(std::string_view content) {
  Fd file(memfd_create("input", MFD_CLOEXEC));
  if (pwrite(file.get(), content.data(), content.size(), 0) != std::ssize(content))
    return fail_errno("cannot prepare its input");
  return file;
}

std::vector<char*> null_ended(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace leakwatch
