#pragma once

#include "agent/executor.h"
#include "engine/run_table.h"
#include "model/host_settings.h"

namespace leakwatch {

// What a service owes its manager: word that it is ready and still alive, and a reload on SIGHUP.
class Supervision : public Observer {
 public:
  Supervision(Loop& loop, Executor& executor, const RunTable& runs, std::string settings_path,
              Then<HostSettings> on_reloaded)
      : loop_(loop),
        executor_(executor),
        runs_(runs),
        settings_path_(std::move(settings_path)),
        on_reloaded_(std::move(on_reloaded)) {}

  void start();
  void on_tick(Nanos now) override;
  void on_stop() override;

  // False while the file holds settings that were refused.
  bool settings_are_valid() const { return settings_are_valid_; }

 private:
  void reload();
  void finish_reload(Result<HostSettings> loaded);

  Loop& loop_;
  Executor& executor_;
  const RunTable& runs_;
  std::string settings_path_;
  Then<HostSettings> on_reloaded_;
  Fd hangups_;
  std::optional<Nanos> next_word_at_;
  int reloads_waiting_ = 0;
  bool settings_are_valid_ = true;
};

}  // namespace leakwatch
