#pragma once

#include "agent/worker.h"
#include "store/store.h"

namespace leakwatch {

// The store, on a thread of its own, so that a slow or failing disk never holds up the loop.
class Archive {
 public:
  Archive(Loop& loop, Database database) : database_(std::move(database)), worker_(loop, "store") {}

  // `work` takes the Database and returns a Result; `then` gets that on the loop.
  template <typename Work, typename Then>
  void submit(Work work, Then then) {
    worker_.submit([this, work = std::move(work)]() mutable { return work(database_); }, std::move(then));
  }

  std::size_t backlog() const { return worker_.backlog(); }

 private:
  Database database_;
  Worker worker_;
};

}  // namespace leakwatch
