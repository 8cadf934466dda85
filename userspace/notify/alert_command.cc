#include "notify/alert_command.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <sysexits.h>

#include <csignal>
#include <thread>

#include "model/fd.h"
#include "model/text.h"
#include "notify/payloads.h"

namespace leakwatch {
namespace {

std::vector<std::string> alert_environment(const Notice& notice) {
  const Party first = notice.suspects.empty() ? Party{} : notice.suspects.front();
  std::vector<std::string> variables;
  const auto set = [&](const char* name, std::string_view value) {
    variables.push_back(fmt::format("LEAKWATCH_ALERT_{}={}", name, printable(value)));
  };
  set("ID", notice.id);
  set("LEVEL", notice.resolved ? "resolved" : name_of(notice.level));
  set("MESSAGE", notice.message);
  set("RUN", first.run.value_or(""));
  set("TEST", first.test.value_or(""));
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view variable = *inherited;
    if (!variable.starts_with("LEAKWATCH_ALERT_") && !variable.starts_with("NOTIFY_SOCKET="))
      variables.emplace_back(variable);
  }
  return variables;
}

std::vector<char*> null_ended(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// A file rather than a pipe, so that a command that does not read cannot block the writer.
Result<Fd> input_file(const std::string& text) {
  Fd file(::memfd_create("alert", MFD_CLOEXEC));
  if (!file || ::pwrite(file.get(), text.data(), text.size(), 0) < 0)
    return fail_errno("cannot prepare its input");
  return file;
}

// In a process group of its own, with the default signals. Its output is kept out of a watched job's.
Result<pid_t> spawn_alert_command(std::vector<std::string> command, std::vector<std::string> environment,
                                  const Fd& input) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input.get(), STDIN_FILENO);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t options;
  posix_spawnattr_init(&options);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&options, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&options, &signals);
  posix_spawnattr_setflags(&options, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int error = ::posix_spawnp(&pid, command.front().c_str(), &files, &options,
                                   null_ended(command).data(), null_ended(environment).data());
  posix_spawnattr_destroy(&options);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return fail_errno("cannot start " + command.front(), error);
  return pid;
}

// The service is exempt from the OOM killer, and the command would inherit that.
void make_killable(pid_t pid) {
  const Fd score(::open(fmt::format("/proc/{}/oom_score_adj", pid).c_str(), O_WRONLY | O_CLOEXEC));
  [[maybe_unused]] const ssize_t written = ::write(score.get(), "0", 1);
}

Attempt await_alert_command(pid_t pid, const std::stop_token& stop, Nanos time_limit) {
  const auto deadline = std::chrono::steady_clock::now() + time_limit;
  int status = 0;
  while (::waitpid(pid, &status, WNOHANG) == 0) {
    if (stop.stop_requested() || std::chrono::steady_clock::now() > deadline) {
      ::kill(-pid, SIGKILL);
      ::waitpid(pid, &status, 0);
      return {Delivery::refused, "it did not end in time, and was killed"};
    }
    std::this_thread::sleep_for(20ms);
  }
  if (WIFSIGNALED(status))
    return {Delivery::refused, fmt::format("it was ended by signal {}", WTERMSIG(status))};
  if (WEXITSTATUS(status) == 0) return {};
  return {WEXITSTATUS(status) == EX_TEMPFAIL ? Delivery::try_again : Delivery::refused,
          fmt::format("it exited with status {}", WEXITSTATUS(status))};
}

}  // namespace

Attempt run_alert_command(const std::vector<std::string>& command, const Notice& notice,
                          const std::stop_token& stop, Nanos time_limit) {
  const auto pid = input_file(webhook_payload(notice) + "\n").and_then([&](const Fd& input) {
    return spawn_alert_command(command, alert_environment(notice), input);
  });
  if (!pid) {
    const int code = pid.error().code;
    const bool passing = code == ENOMEM || code == EAGAIN || code == EMFILE || code == ENFILE;
    return {passing ? Delivery::try_again : Delivery::refused, pid.error().message};
  }
  make_killable(*pid);
  return await_alert_command(*pid, stop, time_limit);
}

}  // namespace leakwatch
