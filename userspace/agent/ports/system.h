#pragma once

#include "agent/loop.h"
#include "engine/ports.h"

namespace leakwatch {

// The real clock. It also paces the agent's ticks.
class LoopClock : public Clock {
 public:
  LoopClock(Loop& loop, Loop::Task tick) : loop_(loop), tick_(std::move(tick)) {}

  Nanos now() const override;
  double unix_now() const override;
  void after(Nanos delay, std::function<void()> task) override { loop_.after(delay, std::move(task)); }
  void tick_soon() override { tick_after(0s); }

  // It replaces the schedule before.
  void tick_after(Nanos delay);

 private:
  Loop& loop_;
  Loop::Task tick_;
  std::uint64_t schedule_number_ = 0;
};

class ThisMachine : public Machine {
 public:
  ThisMachine();

  std::string host_name() const override;
  std::string boot_id() const override { return boot_id_; }
  int agent_pid() const override { return getpid(); }
  unsigned agent_uid() const override { return getuid(); }
  std::string new_id() override;

 private:
  std::string boot_id_;
};

}  // namespace leakwatch
