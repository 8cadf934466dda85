#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>

#include "agent/loop.h"

namespace leakwatch {

// A thread for work that may block, done in the order given. It finishes its queue before it ends.
class Worker {
 public:
  Worker(Loop& loop, const char* name);
  ~Worker();

  void submit(Loop::Task work);

  // `then` gets the result of `work`, on the loop.
  template <typename Work, typename Then>
  void submit(Work work, Then then) {
    submit([&loop = loop_, work = std::move(work), then = std::move(then)]() mutable {
      auto result = std::make_shared<decltype(work())>(work());
      loop.post([result, then = std::move(then)]() mutable { then(std::move(*result)); });
    });
  }

  // Jobs waiting or under way. Whoever submits at a rate that others control must look at this first.
  std::size_t backlog() const;

 private:
  void serve();

  Loop& loop_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Loop::Task> queue_;
  bool ending_ = false;
  std::thread thread_;
};

}  // namespace leakwatch
