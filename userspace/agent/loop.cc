#include "agent/loop.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include <array>
#include <csignal>

#include "kernel/machine.h"

namespace leakwatch {

Loop::Loop() : epoll_(epoll_create1(EPOLL_CLOEXEC)), wakeup_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  watch(wakeup_.get(), EPOLLIN, [this](std::uint32_t) { run_posted(); });
}

void Loop::watch(int fd, std::uint32_t events, OnReady on_ready) {
  epoll_event interest{events, {.fd = fd}};
  const bool is_new = handlers_.insert_or_assign(fd, std::move(on_ready)).second;
  epoll_ctl(epoll_.get(), is_new ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, fd, &interest);
}

void Loop::change(int fd, std::uint32_t events) {
  epoll_event interest{events, {.fd = fd}};
  epoll_ctl(epoll_.get(), EPOLL_CTL_MOD, fd, &interest);
}

void Loop::forget(int fd) {
  epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, fd, nullptr);
  handlers_.erase(fd);
}

void Loop::after(Nanos delay, Task task) { timers_.emplace(monotonic_now() + delay, std::move(task)); }

void Loop::post(Task task) {
  const std::lock_guard lock(mutex_);
  posted_.push_back(std::move(task));
  eventfd_write(wakeup_.get(), 1);
}

void Loop::run() {
  for (stopping_ = false; !stopping_;) {
    std::array<epoll_event, 32> ready;
    const int count = epoll_wait(epoll_.get(), ready.data(), ready.size(), milliseconds_to_next_timer());
    for (int i = 0; i < count; ++i) {
      const auto handler = handlers_.find(ready[i].data.fd);
      // A copy, because a handler may forget its own descriptor.
      if (handler != handlers_.end()) OnReady(handler->second)(ready[i].events);
    }
    run_due_timers();
  }
}

int Loop::milliseconds_to_next_timer() const {
  if (timers_.empty()) return -1;
  const Nanos wait = std::clamp<Nanos>(timers_.begin()->first - monotonic_now(), 0s, 1h);
  return static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(wait).count());
}

void Loop::run_due_timers() {
  const Nanos now = monotonic_now();
  while (!timers_.empty() && timers_.begin()->first <= now) timers_.extract(timers_.begin()).mapped()();
}

void Loop::run_posted() {
  std::vector<Task> tasks;
  {
    const std::lock_guard lock(mutex_);
    eventfd_t ignored = 0;
    eventfd_read(wakeup_.get(), &ignored);
    tasks.swap(posted_);
  }
  for (const Task& task : tasks) task();
}

Fd open_signals(std::initializer_list<int> signals) {
  sigset_t wanted;
  sigemptyset(&wanted);
  for (const int signal : signals) sigaddset(&wanted, signal);
  return Fd(signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK));
}

}  // namespace leakwatch
