#include "notify/alert_command.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <sysexits.h>

#include <csignal>
#include <thread>

#include "kernel/spawn.h"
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
  const auto pid = file_holding(webhook_payload(notice) + "\n").and_then([&](const Fd& input) {
    return spawn({.words = command,
                  .environment = alert_environment(notice),
                  .input = input.get(),
                  .in_own_session = true});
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
