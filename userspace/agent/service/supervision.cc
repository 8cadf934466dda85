#include "agent/service/supervision.h"

#include <spdlog/spdlog.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>
#include <cstddef>
#include <cstdlib>

#include "agent/logging.h"
#include "model/version.h"
#include "settings/settings.h"

namespace leakwatch {
namespace {

constexpr Nanos kWatchdogInterval = 1s;

// The protocol of sd_notify(3), since libsystemd cannot be linked statically.
void tell_systemd(std::string_view state) {
  const char* variable = std::getenv("NOTIFY_SOCKET");
  const std::string_view path = variable ? variable : "";
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) return;
  path.copy(address.sun_path, path.size());
  if (path.front() == '@') address.sun_path[0] = '\0';  // an abstract name
  const Fd manager(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sendto(manager.get(), state.data(), state.size(), MSG_NOSIGNAL, reinterpret_cast<sockaddr*>(&address),
         offsetof(sockaddr_un, sun_path) + path.size());
}

}  // namespace

void Supervision::start() {
  hangups_ = open_signals({SIGHUP});
  loop_.watch(hangups_.get(), EPOLLIN, [this](std::uint32_t) { reload(); });
}

// From the loop itself, so that the watchdog notices one that is stuck.
void Supervision::on_tick(Nanos now) {
  if (!next_word_at_) {
    spdlog::info("leakwatch {} is watching", version());
    tell_systemd("READY=1");
  } else if (now < *next_word_at_) {
    return;
  }
  next_word_at_ = now + kWatchdogInterval;
  tell_systemd("WATCHDOG=1\nSTATUS=Watching " + count_of(std::ssize(runs_), "run"));
}

void Supervision::on_stop() { tell_systemd("STOPPING=1"); }

void Supervision::reload() {
  signalfd_siginfo signal{};
  if (read(hangups_.get(), &signal, sizeof signal) <= 0 || reloads_waiting_ > 1) return;
  tell_systemd("RELOADING=1");
  reloads_waiting_ += executor_.submit(
      {JobLane::upkeep}, [path = settings_path_] { return load_host_settings(path); },
      [this](Result<HostSettings> loaded) { finish_reload(std::move(loaded)); });
}

void Supervision::finish_reload(Result<HostSettings> loaded) {
  --reloads_waiting_;
  settings_are_valid_ = loaded.has_value();
  if (loaded) {
    set_log_level(loaded->log_level);
    on_reloaded_(std::move(*loaded));
    spdlog::info("the settings were reloaded");
  } else {
    const Error& error = loaded.error();
    spdlog::error("the old settings stay: {}{}{}", error.message, error.hint.empty() ? "" : "; ", error.hint);
  }
  tell_systemd("READY=1");
}

}  // namespace leakwatch
