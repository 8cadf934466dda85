#pragma once

#include <atomic>
#include <future>

#include "agent/executor.h"
#include "store/store_keeper.h"

namespace leakwatch {

// The store's one writer, on the executor, so that a slow or failing disk never holds up the loop.
class AsyncStore {
 public:
  AsyncStore(Executor& executor, StoreKeeper store)
      : executor_(executor), store_(std::move(store)), directory_(store_.directory()) {}

  // `work` takes the Database and returns a Result; `then` gets that on the loop. Where the store fails and
  // can be mended, `work` is called a second time.
  template <typename Work, typename Then>
  void submit(Work work, Then then, JobTag tag = {JobLane::store}) {
    executor_.submit_or(
        tag, [this, work = std::move(work)]() mutable { return perform(work); }, std::move(then),
        std::invoke_result_t<Work&, Database&>(fail("the store is too far behind", "try again")));
  }

  // Waits for the result, so it is only for the time before the loop runs.
  template <typename Work>
  auto await(Work work) {
    std::packaged_task task([&] { return perform(work); });
    auto result = task.get_future();
    executor_.submit({JobLane::store},
                     [task = std::make_shared<decltype(task)>(std::move(task))] { (*task)(); });
    return result.get();
  }

  const std::string& directory() const { return directory_; }
  bool is_healthy() const { return is_healthy_; }

 private:
  template <typename Work>
  std::invoke_result_t<Work&, Database&> perform(Work& work) {
    auto result = work(store_.database());
    if (store_.mend()) result = work(store_.database());
    is_healthy_ = store_.is_healthy();
    return result;
  }

  Executor& executor_;
  StoreKeeper store_;
  const std::string directory_;
  std::atomic<bool> is_healthy_ = true;
};

}  // namespace leakwatch
