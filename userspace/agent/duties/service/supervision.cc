#include "agent/duties/service/supervision.h"

#include <spdlog/spdlog.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>

#include <csignal>

#include "agent/logging.h"
#include "model/version.h"
#include "settings/settings.h"

namespace leakwatch {
namespace {

constexpr Nanos kWatchdogInterval = 1s;

Fd open_hangups() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGHUP);
  return Fd(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

}  // namespace

Supervision::Supervision(Agent& agent)
    : agent_(agent), hangups_(open_hangups()), reader_(agent.loop, "settings") {
  agent.loop.watch(hangups_.get(), EPOLLIN, [this](std::uint32_t) { reload(); });
}

// From the loop itself, so that the watchdog notices one that is stuck.
void Supervision::on_tick(Nanos now) {
  if (!next_word_at_) {
    spdlog::info("leakwatch {} is watching", version());
    sd_notify(0, "READY=1");
  } else if (now < *next_word_at_) {
    return;
  }
  next_word_at_ = now + kWatchdogInterval;
  sd_notifyf(0, "WATCHDOG=1\nSTATUS=Watching %s", count_of(std::ssize(agent_.runs.all()), "run").c_str());
}

void Supervision::on_stop() { sd_notify(0, "STOPPING=1"); }

void Supervision::reload() {
  signalfd_siginfo signal{};
  if (read(hangups_.get(), &signal, sizeof signal) <= 0 || reader_.backlog() > 1) return;
  sd_notify(0, "RELOADING=1");
  reader_.submit([path = agent_.settings_path] { return load_host_settings(path); },
                 [this](Result<HostSettings> loaded) { finish_reload(std::move(loaded)); });
}

void Supervision::finish_reload(Result<HostSettings> loaded) {
  settings_are_valid_ = loaded.has_value();
  if (loaded) {
    set_log_level(loaded->log_level);
    agent_.replace_settings(std::move(*loaded));
    spdlog::info("the settings were reloaded");
  } else {
    const Error& error = loaded.error();
    spdlog::error("the old settings stay: {}{}{}", error.message, error.hint.empty() ? "" : "; ", error.hint);
  }
  sd_notify(0, "READY=1");
}

}  // namespace leakwatch
