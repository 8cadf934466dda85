#include "agent/worker.h"

#include <pthread.h>

namespace leakwatch {

Worker::Worker(Loop& loop, const char* name) : loop_(loop), thread_([this] { serve(); }) {
  pthread_setname_np(thread_.native_handle(), name);
}

Worker::~Worker() {
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Worker::submit(Loop::Task work) {
  {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(work));
  }
  changed_.notify_one();
}

std::size_t Worker::backlog() const {
  const std::lock_guard lock(mutex_);
  return queue_.size();
}

void Worker::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return ending_ || !queue_.empty(); });
    if (queue_.empty()) return;
    Loop::Task work = std::move(queue_.front());
    lock.unlock();
    std::exchange(work, nullptr)();
    lock.lock();
    queue_.pop_front();
  }
}

}  // namespace leakwatch
