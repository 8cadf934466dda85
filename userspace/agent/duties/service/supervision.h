#pragma once

#include "agent/agent.h"

namespace leakwatch {

// What a service owes its manager: word that it is ready and still alive, and a reload on SIGHUP.
class Supervision : public Duty {
 public:
  explicit Supervision(Agent& agent);

  void on_tick(Nanos now) override;
  void on_stop() override;

  // False while the file holds settings that were refused.
  bool settings_are_valid() const { return settings_are_valid_; }

 private:
  void reload();
  void finish_reload(Result<HostSettings> loaded);

  Agent& agent_;
  Fd hangups_;
  std::optional<Nanos> next_word_at_;
  bool settings_are_valid_ = true;
  Worker reader_;
};

}  // namespace leakwatch
