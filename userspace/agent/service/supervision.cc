#include "agent/service/supervision.h"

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

}  // namespace

void Supervision::start() {
  hangups_ = open_signals({SIGHUP});
  loop_.watch(hangups_.get(), EPOLLIN, [this](std::uint32_t) { reload(); });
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
  sd_notifyf(0, "WATCHDOG=1\nSTATUS=Watching %s", count_of(std::ssize(runs_), "run").c_str());
}

void Supervision::on_stop() { sd_notify(0, "STOPPING=1"); }

void Supervision::reload() {
  signalfd_siginfo signal{};
  if (read(hangups_.get(), &signal, sizeof signal) <= 0 || reloads_waiting_ > 1) return;
  sd_notify(0, "RELOADING=1");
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
  sd_notify(0, "READY=1");
}

}  // namespace leakwatch
