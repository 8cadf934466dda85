#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "model/fd.h"
#include "model/units.h"

namespace leakwatch {

// The agent's one thread of decisions. Nothing that runs on it may wait for a disk, a network or
// another process.
class Loop {
 public:
  using Task = std::function<void()>;
  using OnReady = std::function<void(std::uint32_t events)>;

  Loop();

  // `events` are epoll's. Watching a descriptor again replaces its handler.
  void watch(int fd, std::uint32_t events, OnReady on_ready);
  void change(int fd, std::uint32_t events);
  void forget(int fd);

  void after(Nanos delay, Task task);

  // The only call that other threads may make.
  void post(Task task);

  void run();
  void stop() { stopping_ = true; }

 private:
  int milliseconds_to_next_timer() const;
  void run_due_timers();
  void run_posted();

  Fd epoll_;
  Fd wakeup_;
  std::map<int, OnReady> handlers_;
  std::multimap<Nanos, Task> timers_;
  std::mutex mutex_;
  std::vector<Task> posted_;
  bool stopping_ = false;
};

// A descriptor that is readable when one of these signals has come. They must be blocked.
Fd open_signals(std::initializer_list<int> signals);

}  // namespace leakwatch
