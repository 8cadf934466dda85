#pragma once

#include <atomic>
#include <future>

#include "agent/worker.h"
#include "store/store_keeper.h"

namespace leakwatch {

// The store, on a thread of its own, so that a slow or failing disk never holds up the loop.
class Archive {
 public:
  Archive(Loop& loop, StoreKeeper store) : store_(std::move(store)), worker_(loop, "store") {}

  // `work` takes the Database and returns a Result; `then` gets that on the loop. Where the store
  // fails and can be mended, `work` is called a second time.
  template <typename Work, typename Then>
  void submit(Work work, Then then) {
    worker_.submit([this, work = std::move(work)]() mutable { return perform(work); }, std::move(then));
  }

  // Waits for the result, so it is only for the time before the loop runs.
  template <typename Work>
  auto await(Work work) {
    const auto task =
        std::make_shared<std::packaged_task<decltype(perform(work))()>>([&] { return perform(work); });
    auto result = task->get_future();
    worker_.submit([task] { (*task)(); });
    return result.get();
  }

  std::size_t backlog() const { return worker_.backlog(); }
  bool is_healthy() const { return is_healthy_; }

 private:
  template <typename Work>
  std::invoke_result_t<Work&, Database&> perform(Work& work) {
    auto result = work(store_.database());
    if (store_.mend()) result = work(store_.database());
    is_healthy_ = store_.is_healthy();
    return result;
  }

  StoreKeeper store_;
  std::atomic<bool> is_healthy_ = true;
  Worker worker_;
};

}  // namespace leakwatch
