#pragma once

#include "agent/async_store.h"
#include "agent/server.h"
#include "wire/queries.h"

namespace leakwatch {

// Answers clients' questions about the store. They read through a connection of their own, so they never
// delay a write, and they end when their client has gone.
class StoreQueries {
 public:
  StoreQueries(Server& server, Executor& executor, AsyncStore& store);

 private:
  void answer(const Query& query, const Request& request);

  Server& server_;
  Executor& executor_;
  AsyncStore& store_;
};

}  // namespace leakwatch
